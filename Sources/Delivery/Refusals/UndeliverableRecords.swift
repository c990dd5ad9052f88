import Hashing
import Store

/// Keeps the records that a sink gives up, and hands them out again for `resend --failed`.
///
/// A kept record goes when it is delivered, when the journal brings it again, or when the journal brings a newer
/// record with its `replacementKey`. It belongs to the sink's scheduler.
final class UndeliverableRecords {
  /// What is kept, so that a batch can be compared with it without asking the store.
  private struct Cache {
    var seqs: Set<Int> = []
    var seqByKey: [Digest: Int] = [:]
  }

  private let rows: UndeliverableRows
  private let orders: OrderRows
  private let key: (SinkRecord) -> Digest?
  private var cache = Cache()
  private var isCached = false
  /// The newest `seq` of each key in the journal's present batch. It is worked out when it is first needed.
  private var newestInBatch: [Digest: Int]?
  private var resend: FailedResend?
  private var finishedResendID: Int?

  /// - Parameter key: the sink's `replacementKey`.
  init(cursor: Cursor, key: @escaping (SinkRecord) -> Digest?) {
    rows = cursor.undeliverable
    orders = cursor.orders
    self.key = key
  }

  /// - Parameter batch: the journal's present batch, from this record on.
  func keep(_ record: SinkRecord, of batch: ArraySlice<SinkRecord>, at now: Instant) throws(StoreError) {
    try fillCache()
    let key = key(record)
    if !record.wasGivenUp, let key, newest(in: batch)[key] ?? 0 > record.seq { return }
    try rows.add(record, at: now)
    cache.seqs.insert(record.seq)
    if let key { cache.seqByKey[key] = max(record.seq, cache.seqByKey[key] ?? 0) }
  }

  /// Must see each batch that is read from the journal. Its records will be delivered or kept in their turn.
  func dropReplaced(by batch: ArraySlice<SinkRecord>) throws(StoreError) {
    newestInBatch = nil
    guard !batch.isEmpty else { return }
    try fillCache()
    guard !cache.seqs.isEmpty else { return }
    var replaced = batch.map(\.seq)
    var replacedKeys: [Digest] = []
    for (key, seq) in cache.seqByKey.isEmpty ? [:] : newest(in: batch) {
      guard let kept = cache.seqByKey[key], kept <= seq else { continue }
      replaced.append(kept)
      replacedKeys.append(key)
    }
    try remove(replaced.filter(cache.seqs.contains))
    for key in replacedKeys { cache.seqByKey[key] = nil }
  }

  func remove(_ seqs: [Int]) throws(StoreError) {
    guard !seqs.isEmpty else { return }
    try rows.remove(seqs)
    cache.seqs.subtract(seqs)
    if cache.seqs.isEmpty { cache = Cache() }
  }

  /// Called while the sink does not deliver, since another node may.
  func forgetCache() {
    cache = Cache()
    isCached = false
    resend = nil
  }

  // MARK: Resending

  /// The next record for the order of `resend --failed` with this id. Nil once each has had its try.
  func nextToResend(for id: Int?) throws(StoreError) -> SinkRecord? {
    guard let id, id != finishedResendID else { return nil }
    if resend?.id != id { resend = try orders.read().failed }
    while let order = resend, order.id == id {
      guard let seq = try rows.seqs(after: order.after, limit: 1).first else {
        try orders.update(order, isFinished: true)
        break
      }
      if let record = try rows.record(seq) { return record }
      resend?.after = seq
    }
    finishedResendID = id
    return nil
  }

  /// Moves past a record that was resent and given up again.
  func passOver(_ record: SinkRecord) throws(StoreError) {
    resend?.after = record.seq
    if let resend { try orders.update(resend, isFinished: false) }
  }

  // MARK: Keys

  private func fillCache() throws(StoreError) {
    guard !isCached else { return }
    let seqs = try rows.seqs()
    cache = Cache(seqs: Set(seqs))
    // The keys are not stored, since an edit of the sink's options changes them.
    for seq in seqs {
      if let key = try rows.record(seq).flatMap(key) { cache.seqByKey[key] = seq }
    }
    isCached = true
  }

  private func newest(in batch: ArraySlice<SinkRecord>) -> [Digest: Int] {
    if let newestInBatch { return newestInBatch }
    let newest = Dictionary(batch.compactMap { record in key(record).map { ($0, record.seq) } }) { $1 }
    newestInBatch = newest
    return newest
  }
}
