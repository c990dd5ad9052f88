import Configuration
import Glibc
import Hashing
import Platform
import Store
import TestSupport
import Testing

@testable import Delivery
@testable import SocketSink

struct SocketTests {
  let bench: Bench
  let sinks: SinkSet
  var store: SQLiteStore { bench.store }

  init() throws {
    bench = try Bench()
    sinks = try bench.start(bench.socket())
  }

  @Test func aSilentClientGetsWhatIsMadeAfterItConnects() throws {
    try store.add([1])
    _ = try bench.connect().subscribed(["after": 0]).take(1)
    let (open, halfClosed) = (try bench.connect(), try bench.connect())
    halfClosed.finishSending()
    try store.add([2], to: "unread")
    try store.add([3, 4])
    #expect(try [open.ids(2), halfClosed.ids(2)] == [[3, 4], [3, 4]])
    #expect(stat(path: bench.folder["bus"]).map { $0.st_mode & 0o777 } == 0o600)
  }

  @Test func aSubscriptionChoosesItsStartAndItsRecords() throws {
    for (ids, stream) in [(1...2, "b"), (3...6, "a"), (7...7, "b")] { try store.add(ids, to: stream) }
    let cases: [(JSONObject, [Int])] = [
      ([:], []), (["after": 5], [6, 7]), (["after": 0, "from": "b"], [1, 2, 7]),
      (["after": 5, "from": ["[b-z]*"]], [7]),
      (["last": 1], [6, 7]), (["last": 2], [2, 5, 6, 7]), (["last": 0], []), (["last": 2, "after": 6], [7]),
      (["last": 1, "before": 6], [2, 5, 6, 7]), (["last": 1, "before": 3], [2, 3, 4, 5, 6, 7]),
      (["last": 1, "before": 0], [1, 2, 3, 4, 5, 6, 7]), (["last": 0, "before": 7], [7]),
      (["after": 0, "filter": ".data.n % 2 == 0"], [2, 4, 6]),
      (["consumer": "new", "last": 1], [1, 2, 3, 4, 5, 6, 7]),
      (["after": 4, "filter": #"if .id == "6" then error else true end"#], [5, 7]),
    ]
    let clients = try cases.map { try bench.connect().subscribed($0.0) }
    try store.add([8], to: "b")
    for (client, (request, ids)) in zip(clients, cases) {
      #expect(try client.ids(ids.count + 1) == ids + [8], "\(JSON.object(request))")
    }
  }

  @Test func aConsumerResumesAfterItsLastAckEvenIfItHungUpAtOnce() throws {
    try store.add(1...5)
    var client: SocketClient? = try bench.connect().subscribed(["consumer": "mine"])
    #expect(try client?.ask(["op": "ack", "seq": 1, "ref": "x"]) == ["op": "ok", "ref": "x"])
    #expect(try client?.ask(["op": "ack", "seq": 6])["op"] == "error")
    for seq in 2...3 { try client?.send(["op": "ack", "seq": JSON(seq)]) }
    try client?.send(["op": "set", "input": "done", "value": true])
    client = nil
    #expect(bench.engine.inputs.wait(atMost: patience) { $0["done"] } == true)
    sinks.stop()
    try bench.start(bench.socket())
    #expect(try bench.connect().subscribed(["consumer": "mine"]).ids(2) == [4, 5])
  }

  @Test func aGapIsAnnouncedOnlyToThoseWhoAskedForWhatIsGone() throws {
    for id in 1...3 { try store.add([id]) }
    try store.trimAll()
    try store.add([4])
    let resumed = try bench.connect().subscribed(["after": 1]).take(2)
    #expect(resumed[0] == ["op": "gap", "from": 2, "to": 3] && resumed[1].id == 4)
    #expect(try bench.connect().subscribed(["last": 1, "before": 2]).take(2) == resumed)
    #expect(try bench.connect().subscribed(["after": 3]).ids(1) == [4])
    #expect(try bench.connect().subscribed(["consumer": "new"]).ids(1) == [4])
  }

  @Test func aGapEndsBeforeTheNewestRecordWhichIsKept() throws {
    for id in 1...3 { try store.add([id]) }
    try store.trimAll()
    let resumed = try bench.connect().subscribed(["after": 0]).take(2)
    #expect(resumed[0] == ["op": "gap", "from": 1, "to": 2] && resumed[1].id == 3)
    #expect(try bench.connect().subscribed(["after": 2]).ids(1) == [3])
  }

  @Test func aClientThatIsAheadOfTheJournalIsToldAndStartsAgain() throws {
    try store.add(1...2)
    try Consumer(name: "ahead", sink: "bus").ack(9, in: store)
    for keys: JSONObject in [
      ["after": 9], ["consumer": "ahead"], ["after": 9, "filter": "true"], ["last": 1, "before": 10],
    ] {
      let lines = try bench.connect().subscribed(keys).take(3)
      #expect([lines[0]["op"], lines[0]["after"], lines[0]["head"]] == ["reset", 9, 2])
      #expect(lines.dropFirst().map(\.id) == [1, 2])
    }
    let upToDate = try bench.connect().subscribed(["after": 2])
    try store.add([3])
    #expect(try upToDate.ids(1) == [3])
  }

  @Test func connectedClientsAreToldWhenTheJournalGoesBack() throws {
    let restorable = RestorableStore(store)
    try store.add(1...3)
    let service = try startService("restorable", on: restorable)
    defer { service.stop() }
    let client = try bench.connect("restorable").subscribed(["after": 0])
    #expect(try client.ids(3) == [1, 2, 3])
    let backup = try SQLiteStore.temporary()
    try backup.add([7])
    restorable.restore(backup)
    let lines = try client.take(2)
    #expect(lines[0]["op"] == "reset" && lines[1].id == 7)
  }

  @Test func aFaultOfTheStateIsNoBadRequest() throws {
    let restorable = RestorableStore(store)
    let service = try startService("faulty", on: restorable)
    defer { service.stop() }
    let client = try bench.connect("faulty").subscribed(["consumer": "mine"])
    restorable.isFailing.withLock { $0 = true }
    for request: JSON in [["op": "ack", "seq": 0], ["op": "status"], ["op": "subscribe"]] {
      #expect(try client.ask(request) == ["op": "error", "message": "the disk failed", "cause": "unavailable"])
    }
  }

  @Test func theMessagesAboutWrongRequestsAreThoseOfTheFirstRelease() throws {
    let client = try bench.connect()
    let cases: [(JSON, JSON)] = [
      (
        ["op": "report"],
        #"there is no op "report"; there are subscribe, ack, set, fetch, status, history, pause, resume, resend"#
      ),
      (["op": "subscribe", "x": 1], "subscribe has no key 'x'; it takes from, filter, after, consumer, last, ref"),
      (["op": "subscribe", "from": ["a", 1]], "from must be a name or a list of up to 10000 names"),
      (["op": "subscribe", "consumer": ""], "consumer must be a name of 1 to 200 bytes"),
      (["op": "ack", "seq": "1"], "seq must be a whole number, 0 or more"),
      (["op": "ack", "seq": .null], "ack needs seq"),
      (["op": "set", "input": 1, "value": 1], "input must be text"),
      (["op": "set", "value": 1], "set needs input"),
      (["op": "fetch", "feed": "a", "x": 1], "fetch has no key 'x'; it takes feed, each, ref"),
    ]
    for (request, message) in cases { #expect(try client.ask(request) == ["op": "error", "message": message]) }
    #expect(try client.ask(["op": "set", "input": "x", "value": .null]) == ["op": "ok"])
  }

  @Test func unfinishedRequestsHaveALimitInAll() throws {
    let reader = try bench.connect().subscribed()
    let hoarders = try (0..<80).map { _ in try bench.connect().subscribed() }
    // A write fails if its client is disconnected meanwhile.
    for client in hoarders { try? client.send(bytes: Bytes(repeating: UInt8(ascii: "x"), count: 1_000_000)) }
    #expect(bench.waitForLog("clients hold more than 64 MB"))
    try store.add([1])
    #expect(try reader.ids(1) == [1])
    #expect(try hoarders.count { try $0.ids(1) == [1] } < 80)
  }

  @Test func aWrongRequestSaysWhyAndLeavesTheConnectionOpen() throws {
    let client = try bench.connect().subscribed()
    let cases = [
      ("hello", "not JSON"), ("[]", "JSON object"), ("{}", "no op"), (#"{"op":"dance"}"#, "subscribe, ack"),
      (#"{"op":"subscribe","aftr":1}"#, "no key 'aftr'"), (#"{"op":"subscribe","after":-1}"#, "whole number"),
      (#"{"op":"subscribe","after":1e99}"#, "whole number"), (#"{"op":"subscribe","from":["c"]}"#, "it reads a, b"),
      (#"{"op":"subscribe","filter":"(("}"#, "filter: "), (#"{"op":"subscribe","last":99999}"#, "at most"),
      (#"{"op":"subscribe","before":1}"#, "needs last"),
      (#"{"op":"ack","seq":0}"#, "consumer"), (#"{"op":"set","input":"x"}"#, "needs value"),
      (#"{"op":"set","input":"nope","value":1}"#, "no input"), (#"{"op":"fetch","feed":"c"}"#, "no feed"),
    ]
    try client.send(bytes: Bytes(cases.map { $0.0 + "\r\n\n" }.joined().utf8))
    for (reply, (line, words)) in zip(try client.take(cases.count), cases) {
      #expect(reply["op"] == "error" && reply["message"].description.has(words), "\(line) gave \(reply)")
    }
    try store.add([1])
    #expect(try client.ids(1) == [1])
  }

  @Test func aLineOverTheLimitEndsTheConnection() throws {
    let client = try bench.connect()
    try client.send(bytes: Bytes(repeating: UInt8(ascii: "x"), count: 3 << 20))
    #expect(try client.take(2) == [["op": "error", "message": "the line is longer than 1 MB"], .null])
  }

  @Test func aHalfClosedClientGetsItsRepliesAndStaysOnlyIfItSubscribed() throws {
    let (asker, subscriber) = (try bench.connect(), try bench.connect())
    try asker.send(bytes: Bytes(#"{"op":"status","ref":1}"#.utf8))
    try subscriber.send(["op": "subscribe"])
    for client in [asker, subscriber] { client.finishSending() }
    let replies = try asker.take(2)
    #expect(replies[0].object?.keys == ["op", "head", "feeds", "sinks", "ref"] && replies[1].isNull)
    #expect(try subscriber.read() == ["op": "subscribed", "head": 0])
    try store.add([1])
    #expect(try subscriber.ids(1) == [1])
  }

  @Test func aClientThatDoesNotReadHoldsUpNobodyAndMayStillAck() throws {
    try store.add(1...1500) { _ in String(repeating: "x", count: 500) }
    let slow = try bench.connect().subscribed(["consumer": "slow"])
    for _ in 0..<1000 { try slow.send(["op": "ack", "seq": 1]) }
    #expect(try bench.connect().subscribed(["after": 0]).ids(1500) == Array(1...1500))
    #expect(try slow.ids(2500).filter { $0 > 0 } == Array(1...1500))
  }

  @Test func aRunawayFilterHoldsUpNobody() throws {
    let runaway = try bench.connect().subscribed(["filter": "def f: f; f"])
    let others = try [[:], ["filter": "true"]].map { try bench.connect().subscribed($0) }
    try store.add(1...2000)
    for client in others { #expect(try client.ids(2000).last == 2000) }
    #expect(try runaway.ask(["op": "fetch", "feed": "a"]) == ["op": "ok"])
  }

  @Test func clientsStayThroughAReloadAndFollowItsNames() throws {
    let client = try bench.connect().subscribed()
    try sinks.configure(Configuration([bench.socket(from: ["a", "c"])]))
    for (id, stream) in [(1, "b"), (2, "c")] { try store.add([id], to: stream) }
    #expect(try client.ids(1) == [2])
    #expect(bench.logged("bus: no longer reads b") == 1)
  }

  @Test func aReloadThatFailsLeavesTheOldSinksRunning() throws {
    let client = try bench.connect().subscribed()
    try bench.folder.write("taken", "precious")
    #expect(throws: SinkError.self) { try sinks.configure(Configuration([bench.socket("taken")])) }
    try store.add([1])
    #expect(try client.ids(1) == [1])
    #expect(try bench.folder.read("taken") == "precious")
  }

  @Test func aChangedSinkTakesOverItsOwnPath() throws {
    var changed = bench.socket(mode: 0o660, from: ["a"])
    changed.fingerprint = Digest(of: "changed")
    try sinks.configure(Configuration([changed]))
    #expect(stat(path: bench.folder["bus"]).map { $0.st_mode & 0o777 } == 0o660)
  }

  @Test func onlyAStaleSocketIsReplaced() throws {
    for (name, words) in [("bus", "another program listens"), (String(repeating: "x", count: 120), "too long")] {
      #expect(#expect(throws: SinkError.self) { try bench.start(bench.socket(name)) }?.description.has(words) == true)
    }
    close(try UnixAddress(bench.folder["stale"]).open("bind", blocking: true) { bind($0, $1, $2) })
    try bench.start(bench.socket("stale"))
    #expect(try bench.connect("stale").ask(["op": "status"])["op"] == "status")
  }

  @Test func aStopSendsWhatIsLeftAndRemovesTheFile() throws {
    let client = try bench.connect().subscribed()
    try store.add([1])
    sinks.stop()
    #expect(try client.ids(2) == [1, -1])
    #expect(!Files.exists(bench.folder["bus"]))
  }

  private func startService(_ name: String, on store: any Store) throws -> SocketService {
    let context = ServerContext(sink: name, store: store, engine: bench.engine, log: bench.log) { _ in [:] }
    return try SocketService(path: bench.folder[name], mode: 0o600, names: ["a"], context: context)
  }
}

/// A store that can be replaced by another while it is in use, as a database can, and that can be made to fail.
private final class RestorableStore: ForwardingStore {
  let isFailing = Locked(false)
  private let current: Locked<any Store>
  private let observer = Locked<@Sendable () -> Void> {}

  init(_ store: any Store) { current = Locked(store) }

  var inner: any Store { current.current }

  func restore(_ backup: any Store) {
    current.withLock { $0 = backup }
    observer.current()
  }

  func head() throws(StoreError) -> Int {
    guard !isFailing.current else { throw StoreError(.unavailable, "the disk failed") }
    return try inner.head()
  }

  func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    observer.withLock { $0 = headMoved }
    return inner.observe(headMoved)
  }
}
