import Glibc
import Platform
import PluginKit
import TestSupport
import Testing
import Transport

extension HTTPTransport {
  /// Blocks until the exchange is over.
  func result(of exchange: Exchange) -> Result<HTTPReply, FetchError> {
    let outcome = Locked<Result<HTTPReply, FetchError>?>(nil)
    _ = start(exchange) { result in outcome.withLock { $0 = result } }
    return outcome.wait(atMost: .seconds(60)) { $0 } ?? .failure(FetchError(.plugin, "the transport never answered"))
  }

  func failure(of exchange: Exchange) -> FetchError? {
    if case .failure(let error) = result(of: exchange) { error } else { nil }
  }
}

@Suite struct CurlTransportTests {
  let server: LoopbackServer
  let transport = CurlTransport(settings: NetworkSettings { _ in nil })

  init() throws { server = try LoopbackServer() }

  @Test func aRequestArrivesAsItWasWritten() throws {
    server.route("/a", .init("made", status: 201, headers: ["ETag": "W/\"1\""]))
    let exchange = Exchange(
      server.url + "/a?q=%26", method: "PUT", headers: ["X-A": "1", "X-Empty": ""], body: [0, 255])
    let reply = try transport.result(of: exchange).get()
    #expect(reply.status == 201 && reply.body.text == "made" && reply.headers["etag"] == "W/\"1\"")
    let request = try #require(server.requests.first)
    #expect(request.method == "PUT" && request.target == "/a?q=%26" && request.body == [0, 255])
    #expect(["x-a", "x-empty", "content-type", "expect"].map { request.headers[$0] } == ["1", "", nil, nil])
  }

  @Test func aReusedConnectionCarriesNothingOverFromTheLastRequest() {
    server.route("*", .init("ok"))
    for method in ["POST", "HEAD", "GET"] {
      let isFirst = method == "POST"
      let exchange = Exchange(
        server.url, method: method, headers: ["X-Key": isFirst ? "k" : nil], body: isFirst ? [1] : nil)
      #expect(transport.failure(of: exchange) == nil)
    }
    let seen = server.requests.map { "\($0.connection) \($0.method) \($0.body.count) \($0.headers["x-key"] ?? "-")" }
    #expect(seen == ["0 POST 1 k", "0 HEAD 0 -", "0 GET 0 -"])
  }

  @Test func repeatedAndFoldedHeadersAreJoinedAndInterimOnesDropped() throws {
    let text =
      "HTTP/1.1 103 Hints\r\nLink: early\r\n\r\nHTTP/1.1 200 OK\r\nLink: a\r\nLINK: b\r\nX: one\r\n two\r\n\r\n"
    server.route("*", .raw { _ = $0(Bytes(text.utf8)) })
    #expect(try transport.result(of: Exchange(server.url)).get().headers == ["link": "a, b", "x": "one two"])
  }

  @Test func theLimitCountsBytesAfterDecompression() throws {
    let zeros = 1 + 258 * 4000
    server.route("*", .whole(status: 200, headers: ["Content-Encoding": "deflate"], body: deflatedZeros(runs: 4000)))
    var exchange = Exchange(server.url)
    exchange.maxSize = zeros
    #expect(try transport.result(of: exchange).get().body.count == zeros)
    exchange.maxSize = zeros - 1
    #expect(transport.failure(of: exchange)?.kind == .limit)
  }

  @Test(arguments: ["UTF-8", "binary", "identity, text/plain", "none", ""])
  func anEncodingThatIsNoCompressionIsIgnored(name: String) throws {
    server.route("/plain", .init("as it is", headers: ["Content-Encoding": name]))
    server.route("/packed", .whole(status: 200, headers: ["Content-Encoding": "deflate"], body: deflatedZeros(runs: 1)))
    #expect(try transport.result(of: Exchange(server.url + "/plain")).get().body.text == "as it is")
    #expect(try transport.result(of: Exchange(server.url + "/packed")).get().body.count == 259)
  }

  @Test(arguments: [(512 << 10, false), (512 << 10 + 1, true), (3_000_001, true)])
  func aLargeBodyWaitsInAFileWithoutAName(size: Int, isInFile: Bool) throws {
    let folder = try TemporaryFolder()
    let transport = CurlTransport(settings: NetworkSettings { $0 == "TMPDIR" ? folder.path : nil })
    let body = (0..<size).map { UInt8($0 % 251) }
    server.route("*", .whole(status: 200, headers: [:], body: body))
    let reply = try transport.result(of: Exchange(server.url)).get()
    if case .file = reply.content { #expect(isInFile) } else { #expect(!isInFile) }
    #expect(reply.content.count == size && reply.body == body)
    #expect(try Files.list(folder.path) == [])
  }

  @Test func afterATimeOutTheNextTryDoesNotUseAnIdleConnection() {
    let arrived = Locked(0)
    server.route("/together") { _ in
      arrived.withLock { $0 += 1 }
      _ = arrived.wait(atMost: .seconds(20)) { $0 == 2 ? true : nil }
      return .init("ok")
    }
    server.route("*") { $0.connection < 2 ? .silence : .init("ok") }
    let answers = Locked(0)
    for _ in 0..<2 { _ = transport.start(Exchange(server.url + "/together")) { _ in answers.withLock { $0 += 1 } } }
    #expect(answers.wait(atMost: .seconds(20)) { $0 == 2 ? true : nil } == true)
    var impatient = Exchange(server.url)
    impatient.timeout = .milliseconds(200)
    #expect([impatient, Exchange(server.url)].map { transport.failure(of: $0)?.kind } == [.timeout, nil])
  }

  @Test func eachMisbehaviourEndsWithItsKindOfError() {
    func saying(_ head: String, thenForever more: String? = nil, pause: UInt32 = 0) -> LoopbackServer.Reply {
      .raw { write in
        guard write(Bytes(head.utf8)), let more else { return }
        while write(Bytes(more.utf8)) { usleep(pause) }
      }
    }
    let ok = "HTTP/1.1 200 OK\r\n"
    let cases: [(String, LoopbackServer.Reply, FetchError.Kind)] = [
      ("silent", .silence, .timeout),
      ("drip", saying(ok + "\r\n", thenForever: " ", pause: 10_000), .timeout),
      ("endless", saying(ok + "\r\n", thenForever: String(repeating: " ", count: 1 << 14)), .limit),
      ("huge", saying(ok + "Content-Length: 99999999999\r\n\r\n", thenForever: " ", pause: 10_000), .limit),
      ("headers", saying(ok, thenForever: "X: y\r\n"), .limit),
      ("header", saying(ok + "X: ", thenForever: String(repeating: "y", count: 1 << 14)), .limit),
      ("interim", saying("", thenForever: "HTTP/1.1 100 Continue\r\n\r\n"), .limit),
      ("cut", saying(ok + "Content-Length: 100\r\n\r\n[]"), .network),
      ("chunks", saying(ok + "Transfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n"), .network),
      ("status", saying(ok), .network),
      ("head", saying(ok + "ETag: 1\r\nContent-Le"), .network),
      ("rubbish", saying("220 mail ready\r\n"), .network),
      ("mute", saying(""), .network),
      ("packed", saying(ok + "Content-Encoding: gzip\r\n\r\nnot gzip at all"), .decoding),
    ]
    for (name, reply, kind) in cases {
      server.route("/" + name, reply)
      var exchange = Exchange(server.url + "/" + name)
      exchange.maxSize = 1 << 20
      if kind == .timeout { exchange.timeout = .milliseconds(100) }
      #expect(transport.failure(of: exchange)?.kind == kind, "\(name)")
    }
    server.route("/well", .init("ok"))
    #expect(transport.failure(of: Exchange(server.url + "/well")) == nil)
  }

  @Test func cancellingHangsUpAndNeverAnswers() {
    server.route("*", .silence)
    let answers = Locked(0)
    let cancel = transport.start(Exchange(server.url)) { _ in answers.withLock { $0 += 1 } }
    #expect(server.waitForRequests(1))
    cancel()
    #expect(server.waitForHangUps() && answers.current == 0)
  }

  @Test func exchangesUnderWayTogetherEachGetTheirOwnReply() {
    server.route("*") { .init($0.path) }
    let bodies = Locked<[Int: String]>([:])
    for number in 0..<40 {
      _ = transport.start(Exchange("\(server.url)/\(number)")) { result in
        bodies.withLock { $0[number] = (try? result.get().body.text) ?? "failed" }
      }
    }
    let all = bodies.wait(atMost: .seconds(60)) { $0.count == 40 ? $0 : nil }
    #expect((0..<40).filter { all?[$0] != "/\($0)" } == [])
  }

  @Test func onlyHTTPIsSpoken() throws {
    let folder = try TemporaryFolder()
    #expect(transport.failure(of: Exchange("file://" + (try folder.write("private", "text")))) != nil)
  }

  @Test func theGuardChecksTheAddressOfNewAndReusedConnections() {
    server.route("*", .init("ok"))
    var byName = Exchange("http://localhost:\(server.port)/guarded")
    var byAddress = Exchange(server.url + "/guarded")
    (byName.allowsPrivate, byAddress.allowsPrivate) = (false, false)
    #expect([byName, byAddress].map { transport.failure(of: $0)?.kind } == [.limit, .limit])
    #expect(transport.failure(of: Exchange(server.url + "/named")) == nil)
    #expect(transport.failure(of: byAddress)?.kind == .limit)
    #expect(server.requests.map { "\($0.connection) \($0.path)" } == ["0 /named"])
  }

  @Test func aPrivateProxyIsUsedButNotForAPrivateTarget() throws {
    let proxy = try LoopbackServer()
    proxy.route("*", .init("proxied"))
    let transport = CurlTransport(settings: NetworkSettings { $0 == "http_proxy" ? proxy.url : nil })
    let outcomes = ["bücher.invalid", "127.0.0.1", "１２７.０.０.１", "LocalHost."].map { host in
      var exchange = Exchange("http://\(host):\(server.port)/a")
      exchange.allowsPrivate = false
      return transport.failure(of: exchange)?.kind
    }
    #expect(outcomes == [nil, .limit, .limit, .limit])
    #expect(proxy.requests.map(\.target) == ["http://xn--bcher-kva.invalid:\(server.port)/a"])
  }

  /// A zlib stream of one zero, and then `runs` times "repeat the last byte 258 times".
  private func deflatedZeros(runs: Int) -> Bytes {
    let bits = Bytes(("110" + "00110000" + String(repeating: "11000101" + "00000", count: runs) + "0000000").utf8)
    let packed = stride(from: 0, to: bits.count, by: 8).map { start in
      bits[start...].prefix(8).reversed().reduce(UInt8(0)) { $0 << 1 | $1 & 1 }
    }
    let sum = (1 + 258 * runs) % 65521
    return [0x78, 0x01] + packed + [UInt8(sum >> 8), UInt8(sum & 255), 0, 1]
  }
}
