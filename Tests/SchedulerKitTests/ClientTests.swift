import Glibc
import Platform
import SchedulerKit
import TestSupport
import Testing

/// The built program, running a configuration with a socket.
private final class Program {
  let folder: TemporaryFolder
  private var process: pid_t = 0

  init() throws {
    folder = try TemporaryFolder()
    try folder.write("plugins.yaml", "inputs: {n: 0}\nsinks: {bus: {type: socket, path: bus.sock, from: n}}")
  }

  deinit { killNow() }

  func client() -> SchedulerClient { SchedulerClient(socket: folder["bus.sock"]) }

  func start() async throws {
    let path = Path.join(Path.folder(of: Path.absolute(CommandLine.arguments[0])), "scheduler")
    let command: [String] = [path, "run", "--log-level", "error", "-c", folder["plugins.yaml"]]
    let words: [UnsafeMutablePointer<CChar>?] = command.map { word in word.withCString { strdup($0) } }
    defer { for word in words { free(word) } }
    let status = posix_spawn(&process, path, nil, nil, words + [nil], environ)
    guard status == 0 else { throw SystemError("start \(path)", code: status) }
    let client = client()
    let isUp = try await eventually { await failure { _ = try await client.status() } == nil }
    #expect(isUp)
  }

  func killNow() {
    guard process > 0 else { return }
    kill(process, SIGKILL)
    waitpid(process, nil, 0)
    process = 0
  }
}

/// A socket whose `accept` does not block.
private func listening(at path: String) -> Int32 {
  let listener = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue), 0)
  var address = sockaddr_un()
  address.sun_family = sa_family_t(AF_UNIX)
  withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
  _ = withUnsafeBytes(of: address) { bind(listener, $0.bindMemory(to: sockaddr.self).baseAddress, socklen_t($0.count)) }
  listen(listener, 4)
  return listener
}

@Suite struct ClientTests {
  @Test func subscribersGoOnThroughAKillWithNoGapAndNoRepeat() async throws {
    let program = try Program()
    defer { program.killNow() }
    let client: any SchedulerConnection = program.client()
    let fromTheStart = Listener(client.records(after: 0))
    let early = Listener(client.records(filter: ".data.n > 0"))
    try await program.start()
    try await client.start()
    await fromTheStart.with(1)
    let slow = Listener(client.records(from: "n"), demand: .max(2))
    let unserved = Listener(client.records(filter: ".data.n > 10"))
    for round in 0..<3 {
      try await client.count(round * 10 + 1...round * 10 + 10)
      program.killNow()
      #expect(await failure { try await client.set("n", to: -1) }?.kind == .unavailable)
      try await program.start()
    }
    slow.request(.unlimited)
    #expect(await fromTheStart.with(31).numbers == Array(0...30))
    #expect(await early.with(30).numbers == Array(1...30))
    #expect(await slow.with(30).numbers == Array(1...30))
    #expect(await unserved.with(20).numbers == Array(11...30))
    await client.stop()
    #expect(await slow.ending() == .finished)
    #expect(try await program.client().status()["inputs"]["n"] == 30)
  }

  @Test func aRequestWithoutAReplyThrowsAndIsNotSentAgain() async throws {
    let folder = try TemporaryFolder()
    let listener = listening(at: folder["mute.sock"])
    defer { close(listener) }
    let client = SchedulerClient(socket: folder["mute.sock"])
    async let error = failure { try await client.set("n", to: 1) }
    let hasHungUp = try await eventually { close(accept(listener, nil, nil)) == 0 }
    #expect(hasHungUp)
    #expect(await error?.kind == .noReply)
    #expect(accept(listener, nil, nil) == -1)
  }

  @Test func aSubscriptionThatIsCutBeforeItsFirstRecordAsksForTheSameLastRecordsAgain() async throws {
    let folder = try TemporaryFolder()
    let listener = listening(at: folder["cut.sock"])
    defer { close(listener) }
    let client = SchedulerClient(socket: folder["cut.sock"])
    let subscriber = Listener(client.records(last: 3))
    var ends: [JSON] = []
    for head in [5, 5, 9, 9] {
      var connection: Int32 = -1
      let hasConnected = try await eventually {
        connection = accept(listener, nil, nil)
        return connection >= 0
      }
      try #require(hasConnected)
      var line = [UInt8](repeating: 0, count: 1000)
      let count = read(connection, &line, line.count)
      let request = try JSON(parsing: line.prefix(max(count, 0)))
      #expect(request["last"] == 3 && request["after"].isNull)
      ends.append(request["before"])
      let reply = "{\"op\":\"subscribed\",\"head\":\(head)}\n"
      send(connection, reply, reply.utf8.count, Int32(MSG_NOSIGNAL))
      close(connection)
    }
    #expect(ends == [.null, 6, 6, 6])
    await client.stop()
    #expect(await subscriber.ending() == .finished)
  }

  @Test func aConsumerGoesOnAfterItsAck() async throws {
    let program = try Program()
    defer { program.killNow() }
    try await program.start()
    let client = program.client()
    let before = Listener(client.records(consumer: "mailer"))
    await before.with(1)
    try await client.count(1...3)
    try await client.ack(await before.with(4).records[1].seq)
    await client.stop()
    let next = program.client()
    #expect(await Listener(next.records(consumer: "mailer")).with(2).numbers == [2, 3])
    await next.stop()
  }

  @Test func theSocketsRefusalsAreErrors() async throws {
    let program = try Program()
    defer { program.killNow() }
    try await program.start()
    let client = program.client()
    #expect(await Listener(client.records(from: "m")).failure()?.kind == .badRequest)
    #expect(await Listener(client.records(after: 999)).failure()?.kind == .stateReset)
    #expect(await failure { try await client.fetch("m") }?.kind == .badRequest)
  }
}
