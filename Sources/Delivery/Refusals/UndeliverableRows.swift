import Platform
import Store

/// The records that one cursor has given up, as the state keeps them for `resend --failed`.
struct UndeliverableRows {
  static let lifetime = Duration.seconds(30 * 86_400)
  private static let pageSize = 10_000

  let sink: String
  let cursorKey: Bytes
  let store: any Store

  private var index: Owner { SinkRows.undeliverable.owner(sink) }
  private var records: Owner { SinkRows.undeliverableRecords.owner(sink) }

  /// In their order.
  func seqs(after start: Int = 0, limit: Int = .max) throws(StoreError) -> [Int] {
    let prefix = cursorKey + [0]
    var seqs: [Int] = []
    while seqs.count < limit {
      let wanted = min(limit - seqs.count, Self.pageSize)
      let rows = try store.scan(index, after: key(seqs.last ?? start), limit: wanted)
      let own = rows.prefix { $0.key.starts(with: prefix) }
      seqs += own.map { $0.key.suffix(8).reduce(0) { $0 << 8 | Int($1) } }
      if own.count < wanted { break }
    }
    return seqs
  }

  func record(_ seq: Int) throws(StoreError) -> SinkRecord? {
    guard let row = try store.rows(of: records, keys: [key(seq)]).first ?? nil else { return nil }
    var reader = ByteReader(row.value)
    guard let stream = reader.counted(), let time = reader.number(), let body = reader.counted() else { return nil }
    var record = SinkRecord(seq: seq, stream: Bytes(stream).text, time: time, body: body)
    record.wasGivenUp = true
    return record
  }

  func add(_ record: SinkRecord, at now: Instant) throws(StoreError) {
    var value = Bytes()
    value.append(counted: record.stream.utf8)
    value.append(number: record.time)
    value.append(counted: record.body)
    let expires = (now + Self.lifetime).unixMilliseconds
    var batch = Batch(time: now.unixMilliseconds)
    batch.rows[index] = [key(record.seq): Row([], expires: expires)]
    batch.rows[records] = [key(record.seq): Row(value, expires: expires)]
    try store.commit(batch)
  }

  func remove(_ seqs: [Int]) throws(StoreError) {
    // A batch's time is only that of its journal entries.
    var batch = Batch(time: 0)
    for owner in [index, records] {
      for seq in seqs { batch.rows[owner, default: [:]].updateValue(nil, forKey: key(seq)) }
    }
    try store.commit(batch)
  }

  private func key(_ seq: Int) -> Bytes {
    var key = cursorKey + [0]
    key.append(word: UInt64(clamping: seq))
    return key
  }
}
