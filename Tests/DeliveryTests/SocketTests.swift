import Configuration
import Glibc
import Hashing
import Platform
import Store
import Testing

@testable import Delivery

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

  @Test func aWrongRequestSaysWhyAndLeavesTheConnectionOpen() throws {
    let client = try bench.connect().subscribed()
    let cases = [
      ("hello", "not JSON"), ("[]", "JSON object"), ("{}", "no op"), (#"{"op":"dance"}"#, "subscribe, ack"),
      (#"{"op":"subscribe","aftr":1}"#, "no key 'aftr'"), (#"{"op":"subscribe","after":-1}"#, "whole number"),
      (#"{"op":"subscribe","after":1e99}"#, "whole number"), (#"{"op":"subscribe","from":["c"]}"#, "it reads a, b"),
      (#"{"op":"subscribe","filter":"(("}"#, "filter: "), (#"{"op":"subscribe","last":99999}"#, "at most"),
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
}
