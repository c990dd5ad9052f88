import Glibc
import Platform

/// The folder of a state, locked against every other `run` until it is released.
final class StateFolder: Sendable {
  /// What tells a file from another at the same path, and from itself after a write.
  private struct FileStamp: Equatable {
    let identity: [UInt]
    let contents: [Int]

    init?(of path: String) {
      var status = stat()
      guard stat(path, &status) == 0 else { return nil }
      identity = [status.st_dev, status.st_ino]
      contents = [status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec]
    }
  }

  let path: String
  let databasePath: String
  private let lock: Int32
  /// A lock on the folder itself, for which everyone waits before trying `lock`. A brief user keeps it to the end, and so
  /// never makes a `run` fail to start. Nil for any other user.
  private let queueLock: Int32?
  /// The database and its log as this process last left them.
  private let stamps = Locked<(database: FileStamp?, log: FileStamp?)>((nil, nil))

  private var logPath: String { databasePath + "-wal" }

  /// Absolute, so that SQLite never takes it for a URI.
  static func databasePath(in folder: String) -> String { Path.absolute(Path.join(folder, "state.db")) }

  init(_ path: String, isBrief: Bool = false) throws(StoreError) {
    var path = path
    while path.utf8.count > 1, path.hasSuffix("/") { path.removeLast() }
    do { try Files.makeFolder(path, mode: 0o700) } catch { throw StoreError(error) }
    let queueLock = open(path, O_RDONLY | O_CLOEXEC)
    var keepsQueueLock = false
    defer { if !keepsQueueLock { Self.release(queueLock) } }
    flock(queueLock, LOCK_EX)
    let lock = open(Path.join(path, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0o600)
    guard lock >= 0 else { throw StoreError(SystemError("open the state in \(path)")) }
    guard flock(lock, LOCK_EX | LOCK_NB) == 0 else {
      let error = SystemError("lock the state in \(path)")
      close(lock)
      guard error.code == EWOULDBLOCK else { throw StoreError(error) }
      throw StoreError(
        .inUse, "the state in \(path) is in use: another scheduler is already running; stop it, or set `state.path`")
    }
    self.path = path
    self.lock = lock
    self.queueLock = isBrief ? queueLock : nil
    keepsQueueLock = isBrief
    databasePath = Self.databasePath(in: path)
  }

  deinit {
    Self.release(lock)
    if let queueLock { Self.release(queueLock) }
  }

  /// Whether there is a database. It throws if that cannot be told, or if the file is no database.
  static func hasDatabase(in folder: String) throws(StoreError) -> Bool {
    guard Files.exists(databasePath(in: folder)) || errno != ENOENT else { return false }
    try checkSignature(in: folder)
    return true
  }

  private static func release(_ lock: Int32) {
    // Closing alone would leave the lock with a child that is between `fork` and `exec`.
    flock(lock, LOCK_UN)
    close(lock)
  }

  /// The bytes of SQLite's write-ahead log and of its index.
  var logSize: Int { (stat(path: logPath)?.st_size ?? 0) + (stat(path: databasePath + "-shm")?.st_size ?? 0) }

  /// The connection that writes, to a database that has been made or checked, and brought to the newest format.
  func openDatabase() throws(StoreError) -> Database {
    if try !Self.hasDatabase(in: path) { try createDatabase() }
    let hadLog = Files.exists(logPath)
    let database = try Database(path: databasePath, place: path)
    do {
      try database.verify()
    } catch {
      // Without a log there is nothing to move into the file, and closing removes the empty one that reading has made.
      database.checkpointOnClose(!hadLog)
      throw error
    }
    try database.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
    try database.limitLog(to: .max)
    try database.prepareToWrite()
    try database.migrate()
    database.checkpointOnClose(true)
    stamps.withLock { $0 = (FileStamp(of: databasePath), FileStamp(of: logPath)) }
    return database
  }

  /// Throws if the database or its log has been deleted, moved away or replaced by another file.
  func checkThatFilesAreInPlace() throws(StoreError) { _ = try databaseStampIfInPlace() }

  /// Also throws if another program has written to the database, as copying a backup over it does.
  /// The caller must hold the writing connection, and call `noteOwnWrite` after using it.
  func checkThatFilesAreUntouched() throws(StoreError) {
    guard try databaseStampIfInPlace() == stamps.current.database else { throw changed("overwritten") }
  }

  func noteOwnWrite() {
    let stamp = FileStamp(of: databasePath)
    stamps.withLock { if stamp?.identity == $0.database?.identity { $0.database = stamp } }
  }

  private func databaseStampIfInPlace() throws(StoreError) -> FileStamp {
    let known = stamps.current
    guard let database = FileStamp(of: databasePath) else { throw changed("deleted or moved") }
    guard database.identity == known.database?.identity else { throw changed("replaced") }
    guard known.log == nil || FileStamp(of: logPath)?.identity == known.log?.identity else {
      throw changed("parted from its log, state.db-wal,")
    }
    return database
  }

  private func changed(_ how: String) -> StoreError {
    StoreError(
      .unavailable,
      "the state in \(path) was \(how) during this run, so nothing more can be stored; "
        + "stop the program, put the whole folder that you want in place, and start it again")
  }

  /// The file gets its name only when it is whole, so an empty or partial one is always damage.
  func createDatabase(filling fill: (Database) throws(StoreError) -> Void = { _ in }) throws(StoreError) {
    let draft = databasePath + ".new"
    for leftover in [draft, draft + "-wal", logPath] { unlink(leftover) }
    let file = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
    guard file >= 0 else { throw StoreError(SystemError("create the state in \(path)")) }
    defer { close(file) }
    do {
      let database = try Database(path: draft, place: path)
      try database.create()
      try fill(database)
      try database.script("PRAGMA journal_mode = WAL")
      database.checkpointOnClose(true)
    }
    // SQLite syncs the folder when it first syncs the log.
    guard fsync(file) == 0, rename(draft, databasePath) == 0 else {
      throw StoreError(SystemError("create the state in \(path)"))
    }
  }

  /// SQLite would take an empty file for a new database, and would apply its log to any other file.
  private static func checkSignature(in path: String) throws(StoreError) {
    let signature = Bytes("SQLite format 3\0".utf8)
    var start = Bytes(repeating: 0, count: signature.count)
    let file = open(databasePath(in: path), O_RDONLY | O_CLOEXEC)
    defer { if file >= 0 { close(file) } }
    guard file >= 0, read(file, &start, signature.count) >= 0 else {
      throw StoreError(SystemError("read the state in \(path)"))
    }
    guard start == signature else { throw .damaged(path, "state.db is not a database") }
  }
}
