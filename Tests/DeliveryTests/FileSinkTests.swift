import Configuration
import Glibc
import Platform
import Store
import TestSupport
import Testing

@testable import Delivery

struct FileSinkTests {
  let bench: Bench
  var folder: TemporaryFolder { bench.folder }

  init() throws { bench = try Bench() }

  func sink(_ path: String = "out", _ keys: String = "", from: [String] = ["a"], store: (any Store)? = nil) throws
    -> VirtualRun
  {
    try VirtualRun(bench, [bench.sink("out", "type: file, path: '\(path)', \(keys)", from: from)], store: store)
  }

  func write(_ ids: ClosedRange<Int>, with sink: VirtualRun) throws {
    try bench.store.add(ids)
    #expect(sink.drain() == true)
  }

  /// Runs the sink until it has written what is new, and kills it before it has stored that.
  func crash(_ run: VirtualRun) throws {
    let before = try folder.read("out")
    while try folder.read("out") == before { try #require(run.clock.runNext()) }
  }

  /// Leaves records 1 to 3 in the file, of which only the first is stored as written.
  func crashAfterWriting() throws {
    let sink = try sink()
    try write(1...1, with: sink)
    try bench.store.add(2...3)
    try crash(sink)
  }

  @Test(arguments: [(["a"], ["a", "b"]), (["a", "b"], ["a"]), (["a", "b"], ["b"])])
  func anEditOfFromAfterACrashRepeatsNothing(before: [String], after: [String]) throws {
    let keys = "template: 'record {{ .id }}'"
    let first = try sink("out", keys, from: before)
    try write(1...1, with: first)
    for id in 2...7 { try bench.store.add([id], to: id % 2 == 0 ? "b" : "a") }
    try crash(first)
    let whole = try folder.read("out")
    truncate(folder["out"], whole.utf8.count - 3)
    // A start that is killed at once stores the new names, and must not make the sink forget the old ones.
    _ = try sink("out", keys, from: after)
    try bench.store.add([8], to: after[0])
    #expect(try sink("out", keys, from: after).drain() == true)
    #expect(try folder.read("out") == whole + "record 8\n")
  }

  @Test func whatOthersWriteIsKeptAndNeverJoinedToARecord() throws {
    try folder.write("out", "mine")
    let sink = try sink("out", "template: '{{ .id }}'")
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
    let sink = try sink("out", "columns: [id]")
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
    let sink = try sink("d[1]/%Y-%m-%d_%H%%.txt", "rotate: {keep: 1}")
    for hour in 0..<3 { try bench.store.add([hour], at: Instant(unixSeconds: 1_772_406_000 + hour * 3600)) }
    #expect(sink.drain() == true)
    #expect(try Files.list(folder["d[1]"]) == ["2026-03-02_00%.txt", "2026-03-02_01%.txt", "notes%.txt"])
    #expect(try bench.ids(in: "d[1]/2026-03-02_01%.txt") == [2])
  }

  @Test func rotatedFilesAreNumberedOnAcrossRunsAndTheOldestGo() throws {
    for ids in [10...15, 16...19] {
      try write(ids, with: sink("logs/out.txt", "template: '{{ .id }}', rotate: {size: 7B, keep: 2}"))
    }
    let names = try Files.list(folder["logs"])
    #expect(names == ["out.000003.txt", "out.000004.txt", "out.txt"])
    #expect(try names.map { try folder.read("logs/" + $0) } == ["14\n15\n", "16\n17\n", "18\n19\n"])
  }

  @Test func aRecordLargerThanTheSizeGetsAFileOfItsOwn() throws {
    try write(1...2, with: sink("logs/out", "rotate: {size: 10B}"))
    #expect(try [bench.ids(in: "logs/out.000001"), bench.ids(in: "logs/out")] == [[1], [2]])
  }

  @Test(arguments: ["ndjson", "text"])
  func shortAndVeryLongLinesKeepTheirOrderAndBytes(format: String) throws {
    let sink = try sink("out", format == "text" ? "template: '{{ . }}'" : "")
    let sizes = [10, 200_000, 100_000, 10, 700_000, 10, 300_000]
    try bench.store.add(sizes.indices) { String(repeating: "x", count: sizes[$0]) }
    #expect(sink.drain() == true)
    let entries = try bench.store.read(after: 0, streams: nil, maxBytes: .max).entries
    let isSame = try Files.read(folder["out"]) == entries.flatMap { $0.line + [.newline] }
    #expect(isSame && entries.count == sizes.count)
  }

  @Test func aCrashLeavesAtMostAbout2MBThatCouldBeRepeated() throws {
    let sink = try sink()
    try write(1...1, with: sink)
    try bench.store.add(2...30_000)
    try crash(sink)
    #expect((1 << 20..<5 << 19).contains(try folder.read("out").utf8.count))
    #expect(try self.sink().drain() == true)
    #expect(try folder.read("out").utf8.count > 5 << 20)
  }

  @Test func aFullDiskLosesNothing() throws {
    symlink("/dev/full", folder["out"])
    let sink = try sink()
    try bench.store.add(1...2)
    #expect(sink.drain() == false && bench.logged("No space left on device") == 1)
    unlink(folder["out"])
    #expect(sink.drain() == true)
    #expect(try bench.ids() == [1, 2])
  }

  @Test func aFIFOGetsItsRecordsOnceItHasAReader() throws {
    mkfifo(folder["out"], 0o600)
    let sink = try sink("out", "columns: [id]")
    try bench.store.add([1])
    #expect(sink.drain() == false && bench.logged("which has no reader") == 1)
    let reader = open(folder["out"], O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    defer { close(reader) }
    #expect(sink.drain() == true)
    try write(2...2, with: sink)
    var bytes = Bytes(repeating: 0, count: 100)
    let count = read(reader, &bytes, 100)
    #expect(Bytes(bytes.prefix(max(count, 0))).text == "id\n1\n2\n")
  }
}
