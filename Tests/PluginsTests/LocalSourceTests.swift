import ExecPlugin
import FilePlugin
import Glibc
import ImagePlugin
import Platform
import PluginKit
import PluginTesting
import TestSupport
import Testing

@testable import StdinPlugin

/// Stands in for the engine where a test must act while a poll is under way.
private final class Host: Subscriber {
  let scheduler = VirtualScheduler()
  var requests: [(Result<HTTPReply, FetchError>) -> Void] = []
  var pages: [Page] = []
  var completions: [Completion<FetchError>] = []
  var subscriptions: [any Subscription] = []

  var items: [Item] { pages.flatMap(\.items) }

  lazy var context = PollContext(
    http: HTTPClient { [unowned self] _, answer in
      requests.append(answer)
      return AnyCancellable {}
    }, scheduler: scheduler, feed: "feed", now: scheduler.now)

  func options<Options: PluginOptions>(_ values: JSON) throws -> Options {
    try Options.decode(OptionInput(.value(values), scope: context.scope))
  }

  func poll(_ plugin: some SourcePlugin, demand: Demand = .unlimited) {
    plugin.publisher(in: context).subscribe(self)
    subscriptions.last?.request(demand)
  }

  func run(until isDone: () -> Bool) {
    for _ in 0..<20_000 where !isDone() && !scheduler.runNext() { usleep(500) }
  }

  func receive(subscription: any Subscription) { subscriptions.append(subscription) }
  func receive(completion: Completion<FetchError>) { completions.append(completion) }

  func receive(_ page: Page) -> Demand {
    pages.append(page)
    return .none
  }
}

@Test func stdinLosesNoLineWhenItsSubscriberChanges() throws {
  var ends: [Int32] = [0, 0]
  try #require(pipe(&ends) == 0)
  let host = Host()
  host.context.limits.bodySize = 20
  let stdin = Stdin(options: try host.options([:]), input: LineInput(descriptor: ends[0]))
  host.poll(stdin)
  try Files.write(Bytes("{\"id\":1}\npi".utf8), to: ends[1], named: "the pipe")
  host.run { host.items.count == 1 }
  host.subscriptions[0].cancel()
  try Files.write(Bytes("ng\r\nping\nthis line is past the limit\n7".utf8), to: ends[1], named: "the pipe")
  close(ends[1])
  host.poll(stdin)
  host.run { !host.completions.isEmpty }
  #expect(host.items.map(\.data) == [["id": 1], ["text": "ping"], ["text": "ping"], ["value": 7]])
  #expect(host.pages.flatMap(\.errors).map(\.kind) == [.limit] && host.completions == [.finished])
}

@Test func aProgramPastALimitFailsWithThatLimitsType() throws {
  let host = Host()
  (host.context.timeout, host.context.limits.bodySize) = (.milliseconds(1), 100)
  host.poll(Exec(options: try host.options(["command": ["sleep", "60"]])))
  host.run { host.completions.count == 1 }
  host.context.timeout = .seconds(20)
  host.poll(Exec(options: try host.options(["command": "yes"])))
  host.run { host.completions.count == 2 }
  let kinds: [FetchError.Kind?] = host.completions.map { if case .failure(let error) = $0 { error.kind } else { nil } }
  #expect(kinds == [.timeout, .limit])
}

@Test func aStreamGivesOnlyWhatIsAskedForAndEndsWhenCancelled() throws {
  let host = Host()
  host.poll(
    Exec(options: try host.options(["command": ["sh", "-c", "exec yes $$"], "stream": true])), demand: .max(2))
  host.run { host.pages.count == 2 }
  host.scheduler.runUntilIdle()
  // Every line has the same id, so each needs a page of its own.
  #expect(host.pages.map(\.items.count) == [1, 1])
  let process = "/proc/\(try #require(host.items.first?.data["value"]))"
  #expect(Files.exists(process))
  host.subscriptions[0].cancel()
  host.run { !Files.exists(process) }
  #expect(!Files.exists(process) && host.completions.isEmpty)
}

@Test func callsForOnePictureShareARequestEvenIfTheFirstIsCancelled() throws {
  let (host, folder) = (Host(), try TemporaryFolder())
  let image = Image(options: try host.options(["url": "http://127.0.0.1/a", "directory": .string(folder.path)]))
  for _ in 0..<3 { host.poll(image) }
  #expect(host.requests.count == 1)
  host.subscriptions[0].cancel()
  host.scheduler.runUntilIdle()
  host.requests.last?(.success(HTTPReply(body: Bytes("GIF89a".utf8), url: "http://127.0.0.1/a")))
  host.scheduler.runUntilIdle()
  #expect(host.requests.count == 2 && host.items.count == 2 && host.items.first == host.items.last)
  let data = JSON.object(try #require(host.items.first).data)
  #expect(data["contentType"] == "image/gif" && data["bytes"] == 6)
  #expect(data["sha256"] == "610f5ae4d76e332636a17bd357fd6ce99029316a99d320280d4d77a746bf29e8")
  #expect(try Files.list(folder.path).map { folder[$0] } == [data["path"].string])
}

@Test func aFullCacheDropsThePictureUsedLongestAgoAndNoOtherFile() throws {
  let folder = try TemporaryFolder()
  try folder.write("mine.gif", String(repeating: "x", count: 100))
  func poll(_ id: String) throws -> (path: String, requests: Int) {
    let options: JSON = [
      "url": "http://127.0.0.1/a", "id": .string(id), "directory": .string(folder.path), "maxSize": "15B",
    ]
    let outcome = try PluginTester(Image.self, options: options).poll([ScriptedReply(text: "GIF89a")])
    return (try #require(outcome.items.first?.data["path"]?.string), outcome.requests.count)
  }
  let (first, second) = (try poll("../a").path, try poll("b").path)
  for (age, path) in [first, second].enumerated() {
    utimes(path, Array(repeating: timeval(tv_sec: age, tv_usec: 0), count: 2))
  }
  #expect(try poll("../a").requests == 0)
  let third = try poll("c").path
  #expect(try Set(Files.list(folder.path).map { folder[$0] }) == [first, third, folder["mine.gif"]])
}

@Test func aFileThatWasJustEmptiedIsGivenTimeToBeWritten() throws {
  let (host, folder) = (Host(), try TemporaryFolder())
  let path = try folder.write("stock.csv", "")
  host.poll(FileSource(options: try host.options(["path": .string(path)])))
  _ = try folder.write("stock.csv", "id,title\n1,Tea\n")
  host.scheduler.advance(by: .seconds(1))
  #expect(host.items.map(\.id) == ["1"])
  withExtendedLifetime(folder) {}
}

/// Polls a file that held three rows at the last poll. `write` runs before this poll, and `finish` ten seconds into it.
private func pollFile(write: (_ path: String) throws -> Void, finish: () throws -> Void = {}) throws -> Host {
  let host = Host()
  let folder = try TemporaryFolder()
  let path = try folder.write("stock.csv", "id,title\n1,Tea\n2,Rye\n3,Oats\n")
  let plugin = FileSource(options: try host.options(["path": .string(path)]))
  host.poll(plugin)
  host.context.cursor = try #require(host.pages.removeLast().cursor)
  host.completions = []
  try write(path)
  host.poll(plugin)
  host.scheduler.advance(by: .seconds(10))
  try finish()
  host.scheduler.advance(by: .seconds(30))
  withExtendedLifetime(folder) {}
  return host
}

@Test(arguments: ["", "id,title\n1,Tea\n"])
func aFileThatIsBeingRewrittenIsReadWhenItsWriterIsDone(start: String) throws {
  var writer: Int32 = -1
  let host = try pollFile { path in
    writer = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC)
    try Files.write(Bytes(start.utf8), to: writer, named: path)
  } finish: {
    try Files.write(Bytes("id,title\n1,Tea\n3,Oats\n".utf8.dropFirst(start.count)), to: writer, named: "the file")
    close(writer)
  }
  #expect(host.items.map(\.id) == ["1", "3"])
}

@Test func aFileThatStaysEmptyAndOpenFailsThePoll() throws {
  var writer: Int32 = -1
  defer { close(writer) }
  let host = try pollFile { writer = open($0, O_WRONLY | O_TRUNC | O_CLOEXEC) }
  let kinds: [FetchError.Kind?] = host.completions.map { if case .failure(let error) = $0 { error.kind } else { nil } }
  #expect(host.pages.isEmpty && kinds == [.timeout])
}

@Test func aFileThatHasBeenEmptiedHasNoItemsAndGetsAWarning() throws {
  let host = try pollFile { truncate($0, 0) }
  #expect(host.items.isEmpty && host.pages.flatMap(\.warnings).count == 1 && host.completions == [.finished])
}

@Test func aLogThatItsWriterKeepsOpenIsReadWithoutWaitingForIt() throws {
  var writer: Int32 = -1
  defer { close(writer) }
  let host = try pollFile { path in
    writer = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)
    try Files.write(Bytes("4,Figs\n".utf8), to: writer, named: path)
  } finish: {
    try Files.write(Bytes("5,Late\n".utf8), to: writer, named: "the file")
  }
  #expect(host.items.map(\.id) == ["1", "2", "3", "4"])
}

@Test func anUnreadableItemOfAFileKeepsItsID() throws {
  let folder = try TemporaryFolder()
  let path = try folder.write("stock.json", #"[{"id":7,"price":"none"}]"#)
  let options: JSON = ["path": .string(path), "fields": ["title": ".price | tonumber"]]
  #expect(try PluginTester(FileSource.self, options: options).poll([]).pages.flatMap(\.errors).map(\.itemID) == ["7"])
  withExtendedLifetime(folder) {}
}

@Test func aLargeFileIsReadOnDemandAsItWasWhenThePollBegan() throws {
  let host = Host()
  let folder = try TemporaryFolder()
  let note = String(repeating: "x", count: 400)
  let path = try folder.write("a.csv", "id,note\n" + (0..<2500).map { "\($0),\(note)\n" }.joined())
  host.poll(FileSource(options: try host.options(["path": .string(path)])), demand: .max(1))
  #expect(host.items.count == 1000 && host.completions.isEmpty)
  truncate(path, 0)
  host.subscriptions[0].request(.unlimited)
  host.scheduler.runUntilIdle()
  #expect(host.items.map(\.id) == (0..<2500).map { "\($0)" } && host.completions == [.finished])
  #expect(host.pages.map(\.cursor?.isNull) == [nil, nil, false])
  withExtendedLifetime(folder) {}
}

@Test func theLargeOutputOfAProgramComesInPages() throws {
  let host = Host()
  host.poll(
    Exec(
      options: try host.options([
        "command": ["seq", "-f", "{\"id\":%g,\"n\":\"\(String(repeating: "x", count: 300))\"}", "2500"]
      ])))
  host.run { !host.completions.isEmpty }
  #expect(host.pages.map(\.items.count) == [1000, 1000, 500] && host.items.last?.id == "2500")
}
