import Platform

/// The store of one machine: a SQLite database in a folder. One process writes to it, and others may read it.
package final class SQLiteStore: ExportableStore {
  private let folder: Locked<StateFolder?>
  let writer: Pool<Database>
  private let readers: Pool<Database>
  private let cache = RunCache()
  private let observers = Observers()
  private let committedBytes = Locked(0)

  /// Opens the state in a folder, and makes both if need be.
  /// - Parameter isBrief: the caller closes it within moments, so whoever opens it meanwhile waits and is not refused.
  package convenience init(folder path: String, isBrief: Bool = false) throws(StoreError) {
    let folder = try StateFolder(path, isBrief: isBrief)
    let first = try folder.openDatabase()
    let connect: @Sendable () throws(StoreError) -> Database = { [weak folder] () throws(StoreError) in
      guard let folder else { throw StoreError(.unavailable, "the state has been closed") }
      try folder.checkThatFilesAreInPlace()
      let database = try Database(path: folder.databasePath, place: folder.path)
      try database.script("PRAGMA query_only = ON; PRAGMA cache_size = -1000;")
      return database
    }
    let writer = Pool(size: 1, first: first, connect: connect)
    self.init(folder: folder, writer: writer, readers: Pool(size: 8, connect: connect))
  }

  /// Opens the state in a folder to read it, while another process may write to it. It takes no lock, keeps the format
  /// as it is, and refuses every write. Nil if the folder has no state.
  package static func reading(folder: String) throws(StoreError) -> SQLiteStore? {
    guard try StateFolder.hasDatabase(in: folder) else { return nil }
    let path = StateFolder.databasePath(in: folder)
    let hadLog = Files.exists(path + "-wal")
    let connect: @Sendable () throws(StoreError) -> Database = { () throws(StoreError) in
      let database = try Database(path: path, place: folder)
      // Reading makes an empty log and its index. This has the last connection remove them again.
      database.checkpointOnClose(!hadLog)
      try database.script("PRAGMA query_only = ON; PRAGMA cache_size = -1000;")
      return database
    }
    let first = try connect()
    try first.verify()
    let pool = Pool(size: 8, first: first, connect: connect)
    return SQLiteStore(folder: nil, writer: pool, readers: pool)
  }

  package static func exists(in folder: String) -> Bool { Files.exists(StateFolder.databasePath(in: folder)) }

  /// A store that ends with the process. What outgrows its cache goes to a file without a name.
  ///
  /// Such a file has one connection, so here readers and the writer take turns.
  package static func temporary() throws(StoreError) -> SQLiteStore {
    let connect: @Sendable () throws(StoreError) -> Database = { () throws(StoreError) in
      let database = try Database(path: "", place: "a temporary file")
      try database.create()
      try database.prepareToWrite()
      return database
    }
    let pool = Pool(size: 1, first: try connect(), connect: connect)
    return SQLiteStore(folder: nil, writer: pool, readers: pool)
  }

  private init(folder: StateFolder?, writer: Pool<Database>, readers: Pool<Database>) {
    self.folder = Locked(folder)
    self.writer = writer
    self.readers = readers
  }

  deinit { close() }

  package func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    // One statement is a snapshot by itself.
    if keys.count == 1 { return [try readers.borrow { db throws(StoreError) in try db.row(of: owner, key: keys[0]) }] }
    return try reading { db throws(StoreError) in
      var rows = [Row?](repeating: nil, count: keys.count)
      for place in Bytes.order(of: keys) { rows[place] = try db.row(of: owner, key: keys[place]) }
      return rows
    }
  }

  package func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    try readers.borrow { db throws(StoreError) in try db.scan(owner, after: key, limit: limit) }
  }

  package func commit(_ batch: Batch) throws(StoreError) {
    let chunks = try JournalChunk.pack(batch.entries)
    let last = try writing { db throws(StoreError) in
      try db.writeState(of: batch)
      return try db.append(chunks, time: batch.time)
    }
    committedBytes.withLock { $0 += batch.storedSize(with: chunks) }
    guard let last else { return }
    cache.latest.add(batch.entries, through: last, time: batch.time)
    observers.notify()
  }

  package var bytesCommitted: Int { committedBytes.current }

  package func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    try writing { db throws(StoreError) in
      let old = try db.row(of: owner, key: key)
      let new = change(old)
      if new != old { try db.write([(key, new)], of: owner) }
    }
  }

  package func head() throws(StoreError) -> Int { try readers.borrow { db throws(StoreError) in try db.head() } }

  package func read(after seq: Int, streams: Set<String>?, maxBytes: Int) throws(StoreError) -> JournalSlice {
    try reading { db throws(StoreError) in try db.read(after: seq, streams: streams, maxBytes: maxBytes, cache: cache) }
  }

  package func last(_ count: Int, of streams: Set<String>, through seq: Int) throws(StoreError) -> [JournalEntry] {
    try reading { db throws(StoreError) in
      var entries: [JournalEntry] = []
      for stream in streams { entries += try db.last(count, of: stream, through: seq, cache: cache) }
      return entries.sorted { $0.seq < $1.seq }
    }
  }

  package func trimmedThrough() throws(StoreError) -> Int {
    try readers.borrow { db throws(StoreError) in try db.trimmedThrough() }
  }

  @discardableResult
  package func trim(before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError) -> Int {
    // Otherwise a program that has become idle would keep them for good.
    cache.latest.removeAll()
    // A log up to this size is left as it is, since emptying it costs two syncs.
    let logRoom = min(max(maxBytes, 0) / 16, 1 << 20)
    let fileRoom = maxBytes - logRoom
    try withWriter { db throws(StoreError) in try db.limitLog(to: maxBytes / 8) }
    while try writing({ db throws(StoreError) in try db.sweepStep(now: now) }) {}
    while try writing({ db throws(StoreError) in
      try db.trimStep(before: time, maxBytes: fileRoom, floor: floor, cache: cache)
    }) {}
    while try withWriter({ db throws(StoreError) in try Self.shrinkStep(db, toward: fileRoom) }) {}
    return try withWriter { db throws(StoreError) in
      if logSize > logRoom { try db.emptyLog() }
      return try db.fileSize() + min(logSize, logRoom)
    }
  }

  package func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    observers.add(headMoved)
  }

  package func close() {
    // The last connection to close moves the log into the file, and only the writer may.
    readers.close()
    try? writer.borrow { db in
      // Our log must not be written into a file that someone has restored.
      if (try? folder.current?.checkThatFilesAreUntouched()) == nil { db.checkpointOnClose(false) }
    }
    writer.close()
    folder.withLock { $0 = nil }
  }

  package func export(
    row: (Owner, Bytes, Row) throws(StoreError) -> Void,
    run: (JournalChunk, _ last: Int, _ time: Int) throws(StoreError) -> Void
  ) throws(StoreError) -> Int {
    try reading { db throws(StoreError) in
      try db.forEachRow(row)
      try db.forEachRun(run)
      return try db.trimmedThrough()
    }
  }

  private var logSize: Int { folder.current?.logSize ?? 0 }

  /// Gives some free pages back to the disk. A few stay, as the next commits would only ask for them again.
  private static func shrinkStep(_ db: Database, toward maxBytes: Int) throws(StoreError) -> Bool {
    let size = try db.fileSize()
    let free = try db.freeSize()
    guard free > (size > maxBytes ? 0 : max(size / 8, 256 << 10)) else { return false }
    try db.run("PRAGMA incremental_vacuum(512)")
    return try db.fileSize() < size
  }

  private func reading<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result {
    try readers.borrow { db throws(StoreError) in try db.transaction(body) }
  }

  private func writing<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result {
    try withWriter { db throws(StoreError) in try db.transaction(body) }
  }

  /// Refuses to write once the files have been deleted or replaced, because the next run would not find the changes.
  private func withWriter<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result {
    try writer.borrow { db throws(StoreError) in
      guard let folder = folder.current else { return try body(db) }
      try folder.checkThatFilesAreUntouched()
      defer { folder.noteOwnWrite() }
      return try body(db)
    }
  }
}
