import Glibc
import Platform
import PostgresStore
import TestSupport
import Testing

@testable import Store

struct ReadingAndBackupTests {
  let folder: TemporaryFolder
  var path: String { folder["state"] }

  init() throws { folder = try TemporaryFolder() }

  private func files() throws -> [String: Bytes] {
    try Dictionary(uniqueKeysWithValues: Files.list(path).map { ($0, try Files.read(Path.join(path, $0))) })
  }

  @Test func readingMakesNoState() throws {
    #expect(try SQLiteStore.reading(folder: path) == nil && !Files.exists(path))
  }

  @Test(.enabled(if: TestDatabase.isAvailable)) func readingMakesNoTables() throws {
    let database = try TestDatabase()
    for _ in 0..<2 { #expect(try PostgresStore.reading(url: database.url) == nil) }
  }

  @Test func readingLeavesAStateOfAnEarlierFormatAsItIs() throws {
    try folder.write("state/state.db", bytes: Files.read(projectRoot + "/Tests/Fixtures/state-format-1.db"))
    let before = try files()
    let reader = try #require(try SQLiteStore.reading(folder: path))
    #expect(try reader.journal() == "b2 a3")
    #expect(refusal { try reader.append("c") } != nil)
    reader.close()
    let isUntouched = try files() == before
    #expect(isUntouched)
  }

  @Test func aWriterComesAndGoesWhileAReaderIsOpen() throws {
    try SQLiteStore(folder: path).append("a")
    let reader = try #require(try SQLiteStore.reading(folder: path))
    let writer = try SQLiteStore(folder: path)
    try writer.append("b")
    #expect(try reader.journal() == "a1 b2")
    writer.close()
    reader.close()
    #expect(try SQLiteStore(folder: path).journal() == "a1 b2")
  }

  @Test func aRunWaitsForABriefWriter() throws {
    let brief = try SQLiteStore(folder: path, isBrief: true)
    let run = inBackground { [path] in try SQLiteStore(folder: path).append("b") }
    try brief.append("a")
    brief.close()
    #expect(run() == nil)
    #expect(try SQLiteStore(folder: path).journal() == "a1 b2")
  }

  @Test(arguments: Backend.all.filter { $0 != .temporary })
  func aBackupIsTheStateAsItWasWhenTheBackupBegan(backend: Backend) throws {
    try backend.withStore { store in
      let rows = [Row([2], expires: .max), Row(noise(5000))]
      let keys = [[1], noise(3000)]
      try store.commit { $0.rows[owner] = [keys[0]: rows[0], keys[1]: rows[1]] }
      try store.append("aab")
      try store.append("a", at: 10)
      try store.trim(before: 5, maxBytes: .max, floor: .max, now: 0)
      let source = try #require(store as? any ExportableStore)
      try SQLiteStore.makeBackup(
        of: source, in: folder["copy"],
        progress: { _, _ in
          #expect(refusal { try store.append("c") } == nil)
          #expect(refusal { try store.trim(before: 0, maxBytes: 0, floor: .max, now: 0) } == nil)
        })
      let copy = try SQLiteStore(folder: folder["copy"])
      try copy.append("d")
      #expect(try copy.journal() == "b3 a4 d5" && copy.trimmedThrough() == 3)
      #expect(try copy.rows(of: owner, keys: keys) == rows)
    }
  }

  @Test func aBackupThatFailsLeavesNothingAndNoneReplacesAState() throws {
    let store = try SQLiteStore(folder: path)
    try store.append("a")
    let stop = StoreError(.unavailable, "stop")
    let failure = refusal {
      try SQLiteStore.makeBackup(of: store, in: folder["copy"], progress: { _, _ throws(StoreError) in throw stop })
    }
    #expect(failure == stop)
    #expect(refusal { try SQLiteStore.makeBackup(of: store, in: path) }?.kind == .inUse)
    #expect(try Files.list(Path.folder(of: path)) == ["state"])
  }
}
