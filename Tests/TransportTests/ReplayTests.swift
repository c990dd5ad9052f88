import Platform
import PluginKit
import TestSupport
import Testing
import Transport

@Suite struct ReplayTests {
  let folder: TemporaryFolder
  let server: LoopbackServer
  let secret = "s3cr3t/9f8e7d6c"

  init() throws { (folder, server) = (try TemporaryFolder(), try LoopbackServer()) }

  func exchange(_ url: String, body: String? = nil) -> Exchange {
    var exchange = Exchange(url, method: body == nil ? "GET" : "POST", body: body.map { Bytes($0.utf8) })
    exchange.plugin = "http"
    return exchange
  }

  func record(_ exchanges: [Exchange]) {
    let network = CurlTransport(settings: NetworkSettings { _ in nil })
    let recorder = RecordingTransport(network, folder: folder.path, secrets: Secrets([secret]))
    for exchange in exchanges { _ = recorder.result(of: exchange) }
  }

  /// Each body, or the error.
  func replay(_ exchanges: [Exchange]) -> [String] {
    let replay = ReplayTransport(folder: folder.path, secrets: Secrets())
    return exchanges.map {
      switch replay.result(of: $0) {
      case .success(let reply): "\(reply.status) \(reply.body.text)"
      case .failure(let error): "\(error.kind): \(error)"
      }
    }
  }

  @Test func noSecretIsSavedAndNoneIsNeeded() throws {
    server.route("*", .init("echo \(secret)", headers: ["Set-Cookie": "id=hush", "Link": "</?k=\(secret)>"]))
    func requests(_ long: String, _ short: String, time: String) -> [Exchange] {
      let encoded = WebAddress.encode(long)
      var signed = exchange("\(server.url)/bot\(encoded)/a?appid=\(encoded)&api_key=\(short)&ts=\(time)")
      signed.volatileParameters = ["ts"]
      signed.headers = ["Authorization": short]
      return [
        signed, exchange(server.url, body: #"{"auth": {"password": "\#(short)"}, "sig": "\#(long)"}"#),
        exchange(server.url, body: "q=1&token=\(short)&sig=\(encoded)"),
      ]
    }
    record(requests(secret, "hush", time: "1"))
    let saved = try Files.list(folder.path).map { try $0 + folder.read($0) }
    #expect(saved.count == 3 && !saved.contains { $0.contains("9f8e7d6c") || $0.contains("hush") })
    #expect(
      replay(requests("replayed-secret", "replayed-secret", time: "2")) == Array(repeating: "200 echo ***", count: 3))
  }

  @Test func repliesComeInTurnAndRecordingAgainReplacesThem() {
    let count = Locked(0)
    server.route("*") { _ in
      .init(
        String(
          count.withLock {
            $0 += 1
            return $0
          }))
    }
    let request = exchange(server.url)
    record(Array(repeating: request, count: 11))
    #expect(replay(Array(repeating: request, count: 12)) == (Array(1...11) + [11]).map { "200 \($0)" })
    record([request])
    #expect(replay([request, request]) == ["200 12", "200 12"])
  }

  @Test func anyBodyComesBackByteForByte() throws {
    let bodies = [[], Bytes(0...255), Bytes("\na\r\n###\nb\n\n".utf8), Bytes("###".utf8), Bytes("# x\n\n".utf8)]
    for (number, body) in bodies.enumerated() {
      server.route("/\(number)", .whole(status: 200, headers: [:], body: body))
    }
    let requests = bodies.indices.map { exchange("\(server.url)/\($0)", body: "two\n\nlines\n") }
    record(requests)
    let replay = ReplayTransport(folder: folder.path, secrets: Secrets())
    #expect(try requests.map { try replay.result(of: $0).get().body } == bodies)
  }

  @Test func aPageTokenTellsRequestsApartWhateverItsName() {
    server.route("*") { .init($0.target) }
    let pages = ["a", "b"].map { token in
      var page = exchange("\(server.url)/?token=\(token)")
      page.pageTokens = [token]
      return page
    }
    record(pages)
    #expect(replay(pages.reversed()) == ["200 /?token=b", "200 /?token=a"])
  }

  @Test func validatorsAreNotSentAndWebhooksAndTokensNotSaved() throws {
    var (conditional, token) = (exchange(server.url), exchange(server.url + "/token"))
    conditional.headers = ["If-None-Match": "1"]
    token.isSignIn = true
    let webhook = Exchange(server.url + "/hook")
    record([conditional, token, webhook])
    #expect(server.requests.map { $0.headers["if-none-match"] } == [nil, nil, nil])
    #expect(try Files.list(folder.path).count == 1 && replay([webhook]) == ["200 "])
  }

  @Test func aFileWrittenByHandWorksAsEditorsSaveIt() throws {
    let text = """
      # A comment.
      GET https://A.test/items?b=x+y&a=1

      HTTP/1.1 200 OK
      Content-Type: application/json

      [1]

      ###
      POST https://a.test/find
      > {"q": "a",
      >  "n": 2}
      HTTP 429
      ###
      POST https://a.test/find

      error timeout too slow
      """
    let requests = [
      exchange("https://a.test/items?a=1&key=k&b=x%20y"), exchange("https://a.test/find", body: #"{"n":2,"q":"a"}"#),
      exchange("https://a.test/find", body: "other"), exchange("https://a.test/items?a=2&key=k"),
    ]
    let miss = "plugin: no recording in \(folder.path) answers `GET https://a.test/items?a=2&key=***`"
    for saved in [
      text, "\u{FEFF}" + text.split(separator: "\n", omittingEmptySubsequences: false).joined(separator: "\r\n"),
    ] {
      try folder.write("all.http", saved)
      #expect(replay(requests) == ["200 [1]", "429 ", "timeout: too slow", miss])
    }
  }

  @Test func aMistakeIsReportedWithItsFileAndLine() throws {
    let cases = [
      "\n/items": "2: expected a request, such as `GET https://example.com/items`",
      "GET http://a.test\n\n[1]": "3: expected a status, such as `HTTP 200`, or a failure, such as `error timeout`",
      "GET http://a.test\nHTTP 200\n{\"a\": 1}": "3: expected a header, or an empty line before the body",
    ]
    for (text, message) in cases {
      let path = try folder.write("bad.http", text)
      #expect(ReplayTransport(folder: folder.path, secrets: Secrets()).fault?.message == "\(path):\(message)")
    }
    #expect(ReplayTransport(folder: folder["absent"], secrets: Secrets()).fault != nil)
  }

  @Test func aShortSecretIsNotSavedWhateverItsName() throws {
    server.route("*", .init("ok"))
    let network = CurlTransport(settings: NetworkSettings { _ in nil })
    let recorder = RecordingTransport(network, folder: folder.path, secrets: Secrets(["hush"]))
    _ = recorder.result(of: exchange("\(server.url)/bothush/a?appid=hush"))
    #expect(try !Files.list(folder.path).map { try $0 + folder.read($0) }.joined().contains("hush"))
    #expect(replay([exchange("\(server.url)/botreplayed-secret/a?appid=replayed-secret")]) == ["200 ok"])
  }
}
