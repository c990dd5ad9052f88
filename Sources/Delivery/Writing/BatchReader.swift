import Platform
import Store

/// Reads a sink's records from the journal, and moves and stores its cursor as they are written.
struct BatchReader {
  /// Moves of the cursor that may be repeated after a crash are stored this seldom.
  private static let savingInterval = Duration.seconds(2)

  private let sink: String
  private let batchSize: Int
  private let cursor: Cursor
  private let runtime: SinkRuntime
  private let clock: any Scheduler

  /// The records that have been read and not yet written.
  private(set) var batch: ArraySlice<SinkRecord> = []
  /// The names that `batch` was read with, and the `seq` up to which the journal was looked at.
  private var read: (names: [String], through: Int) = ([], 0)
  /// What `SinkRows.namesOfLastWrite` holds.
  private var storedNames: [String]?
  /// The loss of entries up to this `seq` is not logged.
  private var knownTrimmed = 0
  private var mustSave = false
  private var savedAt: Duration

  init(sink: String, batchSize: Int, cursor: Cursor, runtime: SinkRuntime, clock: any Scheduler) {
    self.sink = sink
    self.batchSize = batchSize
    self.cursor = cursor
    self.runtime = runtime
    self.clock = clock
    savedAt = clock.uptime
  }

  /// Forgets the batch, and returns what the sink is to be opened with.
  mutating func storedPosition(names: [String]) throws(StoreError) -> StoredPosition {
    batch = []
    try cursor.followRewind()
    try saveIfDue()
    try cursor.catchUp()
    let checkpoint = cursor.checkpoint
    if !checkpoint.isEmpty { storedNames = try cursor.value(in: .namesOfLastWrite)?.names }
    // `from` may have been edited since the write that was cut short.
    return StoredPosition(checkpoint: checkpoint, rewindID: cursor.rewindID) { [self] in
      try slice(of: storedNames ?? names).entries.map(SinkRecord.init)
    } record: { [store = runtime.store] seq in
      let entry = try store.read(after: seq - 1, streams: nil, maxBytes: 1).entries.first
      return entry.flatMap { $0.seq == seq ? SinkRecord($0) : nil }
    }
  }

  mutating func rewind(as order: Rewind) throws(StoreError) {
    batch = []
    // What has been trimmed is not asked for, and so is no loss to warn of.
    knownTrimmed = try runtime.store.trimmedThrough()
    try cursor.rewind(as: order, at: clock.now)
  }

  /// Makes `batch` the next records of these names. It is empty if the sink has reached the head.
  /// - Parameter onRead: sees each batch that is read from the journal. If it throws, the batch is read again.
  mutating func prepareBatch(
    of names: [String], onRead: (ArraySlice<SinkRecord>) throws(StoreError) -> Void
  ) throws(StoreError) {
    if cursor.scope == .claimHolder { try cursor.catchUp() }
    let seq = cursor.seq
    batch = read.names == names ? batch.drop { $0.seq <= seq } : []
    if batch.isEmpty {
      let slice = try slice(of: names)
      // On one machine trimming follows the cursor in memory, so whatever it dropped had been dealt with.
      if cursor.scope != .singleMachine, slice.trimmedThrough > max(seq, knownTrimmed) {
        let range = "seq \(seq + 1) to \(slice.trimmedThrough)"
        runtime.log.warning("\(range) were trimmed while this sink was away", about: sink)
      }
      let records = slice.entries.map(SinkRecord.init)[...]
      try onRead(records)
      batch = records
      read = (names, slice.through)
      cursor.advance(to: batch.first.map { $0.seq - 1 } ?? slice.through)
    }
    guard !batch.isEmpty, !cursor.checkpoint.isEmpty, storedNames != names else { return try saveIfDue() }
    // The cursor goes first, or a restart would look for records of the new names that were passed over earlier.
    try save()
    try cursor.setValue(Bytes(names: names), in: .namesOfLastWrite, at: clock.now)
    storedNames = names
  }

  /// Moves the cursor over what is written. It moves even if it cannot be stored, so that nothing is delivered twice.
  mutating func record(_ progress: SinkProgress) throws(StoreError) {
    var through = progress.writtenThrough
    if let seq = through, !batch.isEmpty {
      batch = batch.drop { $0.seq <= seq }
      if batch.isEmpty { through = max(seq, read.through) }
    }
    // An empty slice would still hold the memory of the whole batch.
    if batch.isEmpty { batch = [] }
    cursor.advance(to: through, checkpoint: progress.checkpoint)
    if progress.checkpoint != nil || progress.storesCursor && through != nil { mustSave = true }
    try saveIfDue()
  }

  /// How long until the cursor should be stored; nil if it is stored.
  var timeUntilSave: Duration? {
    cursor.isSaved ? nil : mustSave ? .zero : max(savedAt + Self.savingInterval - clock.uptime, .zero)
  }

  mutating func save() throws(StoreError) {
    if !cursor.isSaved { try cursor.save(at: clock.now) }
    mustSave = false
    savedAt = clock.uptime
  }

  private mutating func saveIfDue() throws(StoreError) { if timeUntilSave == .zero { try save() } }

  private func slice(of names: [String]) throws(StoreError) -> JournalSlice {
    try runtime.store.read(after: cursor.seq, streams: Set(names), maxBytes: batchSize)
  }
}
