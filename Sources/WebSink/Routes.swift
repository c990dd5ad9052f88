import Control
import Delivery
import Platform
import Records

/// What the web sink answers at each path.
struct Routes: Sendable {
  private static let patience = Duration.seconds(10)
  private static let safetyHeaders: Parameters = [
    "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin", "X-Frame-Options": "DENY",
  ]

  let name: String
  let access: Access
  let context: ServerContext
  let live: Locked<LiveState>
  let graph: Locked<JSON>

  func reply(to request: WebRequest) -> WebReply {
    var reply: WebReply
    do {
      try access.check(request)
      reply = try route(request)
    } catch {
      // The page holds no data, and asks for the token itself.
      let isPage = error.status == 401 && request.path == "/"
      reply = isPage ? LivePage.reply : WebReply(json: ["error": .string(context.log.secrets.masked(error.message))])
      reply.status = error.status
      if error.status == 401 { reply.headers["WWW-Authenticate"] = "Bearer" }
      if error.status == 405 { reply.headers["Allow"] = Self.methods(at: request.path).joined(separator: ", ") }
    }
    reply.headers.entries += Self.safetyHeaders.entries
    return reply
  }

  private static func methods(at path: String) -> [String] {
    path == "/set" || path == "/fetch" ? ["POST"] : ["GET", "HEAD"]
  }

  private func route(_ request: WebRequest) throws(WebRefusal) -> WebReply {
    let methods = Self.methods(at: request.path)
    guard methods.contains(request.method) else { throw WebRefusal(405, "use \(methods.joined(separator: " or "))") }
    switch request.path {
    case "/": return LivePage.reply
    case "/events": return try events(request)
    case "/status": return WebReply(json: try status())
    case "/graph": return WebReply(json: ["sink": .string(name), "nodes": graph.current])
    case "/metrics":
      return WebReply(text: Metrics(status: try status()).text, contentType: "text/plain; version=0.0.4; charset=utf-8")
    case "/healthz":
      let isPaused = try !status()["paused"].isNull
      return WebReply(status: isPaused ? 503 : 200, text: isPaused ? "paused\n" : "ok\n")
    case "/set":
      let body = try Self.body(of: request)
      guard let input = body["input"].string, let value = body.object?["value"] else {
        throw WebRefusal(400, "give input and value")
      }
      return try command(SetRequest(input: input, value: value))
    case "/fetch":
      let body = try Self.body(of: request)
      guard let feed = body["feed"].string else { throw WebRefusal(400, "give feed") }
      return try command(FetchRequest(feed: feed, each: body["each"].isNull ? nil : body["each"]))
    default: throw WebRefusal(404, "there are /, /events, /status, /graph, /metrics, /healthz, /set and /fetch")
    }
  }

  private func events(_ request: WebRequest) throws(WebRefusal) -> WebReply {
    func count(_ name: String, _ text: String?) throws(WebRefusal) -> Int? {
      guard let text, !text.isEmpty else { return nil }
      guard let number = Int(text), number >= 0 else {
        throw WebRefusal(400, "\(name) must be a whole number, 0 or more")
      }
      return number
    }
    var interest = Interest()
    let after = try count("after", request.query["after"])
    interest.after = try count("Last-Event-ID", request.headers["last-event-id"]) ?? after
    interest.last = try count("last", request.query["last"])
    interest.filter = request.query["filter"]
    let names = request.query.entries.filter { $0.name == "from" }.flatMap {
      $0.value.split(separator: ",").map(String.init)
    }
    interest.from = names.isEmpty ? nil : names
    do {
      let (follower, _, gap) = try Follower.begin(interest, sink: name, reading: live.current.names, context: context)
      let stream = EventStream(follower, gap: gap, store: context.store, live: live)
      // nginx would otherwise hold events back.
      return WebReply(
        contentType: "text/event-stream", headers: ["X-Accel-Buffering": "no"], body: .stream(stream.next))
    } catch {
      throw WebRefusal(400, error.description)
    }
  }

  private static func body(of request: WebRequest) throws(WebRefusal) -> JSON {
    // No form can send this type, and another site's script would first need our leave.
    guard request.headers["content-type"]?.lowercased().hasPrefix("application/json") == true else {
      throw WebRefusal(415, "send Content-Type: application/json")
    }
    guard let body = request.body else { throw WebRefusal(413, "the body is longer than 1 MB") }
    do { return try JSON(parsing: body) } catch { throw WebRefusal(400, "the body is not JSON: \(error)") }
  }

  private func status() throws(WebRefusal) -> JSON { .object(try submit(StatusRequest())) }

  private func command(_ request: any ControlRequest) throws(WebRefusal) -> WebReply {
    _ = try submit(request)
    return WebReply(json: ["op": "ok"])
  }

  /// Blocks until the engine has answered.
  private func submit(_ request: any ControlRequest) throws(WebRefusal) -> JSONObject {
    let box = Locked<ControlReply?>(nil)
    context.submit(request) { [live] reply in
      box.withLock { $0 = reply }
      live.withLock { _ in }
    }
    live.wait(atMost: Self.patience) { $0.isStopped || box.current != nil ? true : nil }
    guard let reply = box.current else { throw WebRefusal(503, "the engine does not answer") }
    do { return try reply.get() } catch { throw WebRefusal(error.cause == .badRequest ? 400 : 503, error.description) }
  }
}
