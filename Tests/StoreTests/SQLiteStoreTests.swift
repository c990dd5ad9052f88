import Glibc
import Platform
import TestSupport
import Testing

@testable import Store

struct SQLiteStoreTests {
  let folder: TemporaryFolder
  var path: String { folder["state"] }

  init() throws { folder = try TemporaryFolder() }

  /// Each file of the state, with its bytes.
  func files() throws -> [String: Bytes] {
    try Dictionary(uniqueKeysWithValues: Files.list(path).map { ($0, try Files.read(Path.join(path, $0))) })
  }

  func sizeOnDisk() throws -> Int { try files().values.map(\.count).reduce(0, +) }

  @Test func whatWasSyncedIsThereAfterACrash() throws {
    let store = try SQLiteStore(folder: path)
    try store.commit {
      $0.rows[owner] = [[1]: Row([2])]
      $0.entries = [("a", [])]
    }
    for (name, bytes) in try files() { try folder.write("crashed/\(name)", bytes: bytes) }
    store.close()
    for place in [path, folder["crashed"]] {
      let reopened = try SQLiteStore(folder: place)
      try reopened.append("b")
      #expect(try reopened.journal() == "a1 b2" && reopened.keys(of: owner) == [[1]])
    }
  }

  @Test(arguments: ["deleted or moved", "replaced", "overwritten", "parted from its log"])
  func aStateThatIsChangedFromOutsideIsNoticedAndNotWrittenTo(how: String) throws {
    try SQLiteStore(folder: folder["backup"]).close()
    let backup = try Files.read(folder["backup/state.db"])
    let store = try SQLiteStore(folder: path)
    try store.append("a")
    switch how {
    case "deleted or moved": rename(path, folder["elsewhere"])
    case "replaced": rename(folder["backup/state.db"], folder["state/state.db"])
    case "parted from its log": unlink(folder["state/state.db-wal"])
    default:
      let file = open(folder["state/state.db"], O_WRONLY)
      defer { close(file) }
      try Files.write(backup, to: file, named: "the state")
      futimens(file, [timespec(tv_sec: 1, tv_nsec: 0), timespec(tv_sec: 1, tv_nsec: 0)])
    }
    #expect(refusal { try store.append("b") }?.description.firstRange(of: how) != nil)
    #expect(refusal { try store.trim(before: 0, maxBytes: .max, floor: 0, now: 0) }?.kind == .unavailable)
    store.close()
    if how == "replaced" || how == "overwritten" { #expect(try Files.read(folder["state/state.db"]) == backup) }
  }

  @Test func theLogStaysSmallInASmallState() throws {
    let store = try SQLiteStore(folder: path)
    try store.trim(before: 0, maxBytes: 4 << 20, floor: 0, now: 0)
    for seed in 0..<40 { try store.append("a", body: noise(100_000, seed: seed)) }
    #expect(try #require(files()["state.db-wal"]).count < 1 << 20)
    #expect((4_000_000...4_200_000).contains(store.bytesCommitted))
  }

  /// The file was written by format 1, and must never be made anew.
  @Test func aStateOfTheFirstFormatOpens() throws {
    try folder.write("state/state.db", bytes: Files.read(projectRoot + "/Tests/Fixtures/state-format-1.db"))
    let store = try SQLiteStore(folder: path)
    let journal = try store.read(after: 0, streams: nil, maxBytes: .max)
    #expect(journal.entries.map { "\($0.seq) \($0.stream) \(Bytes($0.body).text)" } == ["2 b two", "3 a three"])
    #expect(journal.trimmedThrough == 2)
    let rows = try store.rows(of: owner, keys: [[1], [4]])
    #expect(rows == [Row([2], expires: 3), Row(Bytes(repeating: 5, count: 3000))])
  }

  @Test func onlyTheOwnerCanReadTheState() throws {
    let store = try SQLiteStore(folder: path + "/")
    try store.append("a")
    let modes = try ([""] + Files.list(path)).map { name in
      var status = stat()
      stat(Path.join(path, name), &status)
      return "\(name) \(String(status.st_mode & 0o777, radix: 8))"
    }
    #expect(modes == [" 700", "lock 600", "state.db 600", "state.db-shm 600", "state.db-wal 600"])
    store.close()
  }

  @Test func aSecondRunIsRefusedUntilTheFirstCloses() throws {
    let first = try SQLiteStore(folder: path)
    let error = refusal { try SQLiteStore(folder: path) }
    #expect(error?.kind == .inUse && error?.description.firstRange(of: path) != nil)
    first.close()
    #expect(try SQLiteStore(folder: path).head() == 0)
  }

  @Test(arguments: ["rubbish", "empty", "cut", "scribbled", "foreign", "newer"])
  func aDatabaseThatCannotBeUsedIsRefusedAndLeftAlone(fault: String) throws {
    try SQLiteStore(folder: path).append("aaaa", body: noise(20_000))
    var file = try Files.read(path + "/state.db")
    switch fault {
    case "rubbish": file = noise(file.count)
    case "empty": file = []
    case "cut": file.removeLast(20_000)
    case "scribbled": file.replaceSubrange(16_384..<49_152, with: noise(32_768))
    case "foreign": file[68] = 0
    default: file[63] = 200
    }
    try Files.replace(path + "/state.db", with: file)
    let before = try files()
    let error = refusal { try SQLiteStore(folder: path) }
    #expect(error?.kind == (fault == "newer" ? .newerFormat : .damaged))
    let isUntouched = try files() == before
    #expect(isUntouched && error?.description.firstRange(of: path) != nil)
  }

  @Test func aReaderDoesNotWaitForTheWriter() throws {
    let store = try SQLiteStore(folder: path)
    try store.append("a")
    var seen: String?
    try store.update(owner, key: []) { _ in
      seen = try? store.journal()
      return nil
    }
    #expect(seen == "a1")
  }

  @Test func theFolderStaysWithinItsSizeAndShrinksWhenEmptied() throws {
    let store = try SQLiteStore(folder: path)
    let value = noise(70_000)
    for round in 0..<8 {
      try store.append("aaaaaaaaaa", body: value)
      try store.commit { $0.rows[owner] = [[0]: Row(value), key(round): Row(value, expires: round + 1)] }
      let reported = try store.trim(before: 0, maxBytes: 1 << 20, floor: .max, now: round)
      #expect(try sizeOnDisk() <= reported && reported <= 1 << 20)
    }
    try store.commit { $0.clearedOwners = [owner] }
    try store.trim(before: .max, maxBytes: 1 << 20, floor: .max, now: 0)
    #expect(try sizeOnDisk() < 500_000)
  }

  @Test(arguments: 0..<5) func aLongValueGoesWithItsRow(way: Int) throws {
    let store = try SQLiteStore.temporary()
    try store.commit { $0.rows[owner] = [[1]: Row(noise(800_000), expires: 1)] }
    try store.commit {
      if way == 0 { $0.clearedSubjects = [owner.subject] }
      if way == 1 { $0.clearedOwners = [owner] }
      if way == 2 { $0.rows[owner] = [[1]: nil] }
      if way == 3 { $0.rows[owner] = [[1]: Row([])] }
    }
    #expect(try store.trim(before: 0, maxBytes: .max, floor: 0, now: way == 4 ? 1 : 0) < 400_000)
  }

  @Test func anIdleTrimWritesNothing() throws {
    let store = try SQLiteStore(folder: path)
    try store.append("ab")
    try store.trim(before: 1, maxBytes: .max, floor: .max, now: 0)
    let before = try files()
    try store.trim(before: 2, maxBytes: .max, floor: .max, now: 1)
    let isUntouched = try files() == before
    #expect(isUntouched)
    store.close()
  }

  @Test func aCommitThatDoesNotFitLeavesNothingAndTheNextWorks() throws {
    let store = try SQLiteStore(folder: path)
    let big: (inout Batch) -> Void = {
      $0.rows[owner] = [[1]: Row([])]
      $0.entries = [("a", noise(400_000))]
    }
    try store.writer.borrow { db throws(StoreError) in try db.script("PRAGMA max_page_count = 20") }
    #expect(refusal { try store.commit(big) }?.kind == .full)
    #expect(try store.head() == 0 && store.keys(of: owner).isEmpty)
    try store.writer.borrow { db throws(StoreError) in try db.script("PRAGMA max_page_count = 1000") }
    try store.commit(big)
    #expect(try store.journal() == "a1")
  }
}
