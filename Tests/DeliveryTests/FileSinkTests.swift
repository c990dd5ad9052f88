import Configuration
import Expressions
import Glibc
import Platform
import Store
import TestSupport
import Testing

@testable import Delivery

extension FileSink {
  func finish() throws { while try step(at: .now) {} }
}

struct FileSinkTests {
  let bench: Bench
  var folder: TemporaryFolder { bench.folder }

  init() throws { bench = try Bench() }

  func sink(
    _ path: String = "out", _ layout: SinkDefinition.Layout = .ndjson, rotate: SinkDefinition.Rotation? = nil,
    store: (any Store)? = nil
  ) throws -> FileSink {
    try FileSink(
      name: "out", path: folder[path], layout: layout, rotate: rotate, from: ["a"], store: store ?? bench.store)
  }

  func write(_ ids: ClosedRange<Int>, with sink: FileSink) throws {
    try bench.store.add(ids)
    try sink.finish()
  }

  /// Leaves records 1 to 3 in the file, of which only the first is stored as written.
  func crashAfterWriting() throws {
    let store = MortalStore(bench.store)
    let sink = try sink(store: store)
    try write(1...1, with: sink)
    store.die(afterUpdates: 0)
    #expect(throws: StoreError.self) { try write(2...3, with: sink) }
  }

  @Test func whatOthersWriteIsKeptAndNeverJoinedToARecord() throws {
    try folder.write("out", "mine")
    let sink = try sink("out", .text(Template("{{ .id }}")))
    try write(1...1, with: sink)
    try append("note", to: folder["out"])
    try write(2...2, with: sink)
    #expect(try folder.read("out") == "mine\n1\nnote\n2\n")
  }

  @Test func linesAddedWhileItWasDownCauseNoRepeat() throws {
    try crashAfterWriting()
    try append("{\"id\":\"99\"}\n", to: folder["out"])
    try write(4...4, with: sink())
    #expect(try bench.ids() == [1, 2, 3, 99, 4])
  }

  @Test func aRotationWhileItWasDownCausesNoRepeat() throws {
    try crashAfterWriting()
    rename(folder["out"], folder["out.1"])
    try write(4...4, with: sink())
    #expect(try [bench.ids(in: "out.1"), bench.ids()] == [[1, 2, 3], [4]])
  }

  @Test func aCopySavedOverTheFileCausesNoRepeat() throws {
    try crashAfterWriting()
    try folder.write("out", folder.read("out"))
    try write(4...4, with: sink())
    #expect(try bench.ids() == [1, 2, 3, 4])
  }

  @Test func aFileThatIsMovedOrEmptiedBeginsAnewWithItsHeader() throws {
    let sink = try sink("out", .csv(columns: ["id"]))
    try write(1...1, with: sink)
    rename(folder["out"], folder["old"])
    try write(2...2, with: sink)
    #expect(try [folder.read("old"), folder.read("out")] == ["id\n1\n", "id\n2\n"])
    truncate(folder["out"], 0)
    try write(3...3, with: sink)
    #expect(try folder.read("out") == "id\n3\n")
  }

  @Test func datedPathsGoByTheTimeOfTheCommitAndOnlyTheirOwnFilesArePruned() throws {
    try folder.write("d[1]/notes%.txt", "mine")
    let sink = try sink("d[1]/%Y-%m-%d_%H%%.txt", rotate: .init(size: nil, keep: 1))
    for hour in 0..<3 { try bench.store.add([hour], at: Instant(unixSeconds: 1_772_406_000 + hour * 3600)) }
    try sink.finish()
    #expect(try Files.list(folder["d[1]"]) == ["2026-03-02_00%.txt", "2026-03-02_01%.txt", "notes%.txt"])
    #expect(try bench.ids(in: "d[1]/2026-03-02_01%.txt") == [2])
  }

  @Test func rotatedFilesAreNumberedOnAcrossRunsAndTheOldestGo() throws {
    for ids in [10...15, 16...19] {
      try write(ids, with: sink("logs/out.txt", .text(Template("{{ .id }}")), rotate: .init(size: 7, keep: 2)))
    }
    let names = try Files.list(folder["logs"])
    #expect(names == ["out.000003.txt", "out.000004.txt", "out.txt"])
    #expect(try names.map { try folder.read("logs/" + $0) } == ["14\n15\n", "16\n17\n", "18\n19\n"])
  }

  @Test func aRecordLargerThanTheSizeGetsAFileOfItsOwn() throws {
    try write(1...2, with: sink("logs/out", rotate: .init(size: 10, keep: nil)))
    #expect(try [bench.ids(in: "logs/out.000001"), bench.ids(in: "logs/out")] == [[1], [2]])
  }

  @Test func aFullDiskLosesNothing() throws {
    symlink("/dev/full", folder["out"])
    let sink = try sink()
    #expect(throws: SystemError("write \(folder["out"])", code: ENOSPC)) { try write(1...2, with: sink) }
    unlink(folder["out"])
    try sink.finish()
    #expect(try bench.ids() == [1, 2])
  }

  @Test func aFIFOGetsItsRecordsOnceItHasAReader() throws {
    mkfifo(folder["out"], 0o600)
    let sink = try sink("out", .csv(columns: ["id"]))
    #expect(throws: SystemError.self) { try write(1...1, with: sink) }
    let reader = open(folder["out"], O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    defer { close(reader) }
    try sink.finish()
    try write(2...2, with: sink)
    var bytes = Bytes(repeating: 0, count: 100)
    let count = read(reader, &bytes, 100)
    #expect(Bytes(bytes.prefix(max(count, 0))).text == "id\n1\n2\n")
  }
}
