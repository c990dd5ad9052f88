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
  let context: SinkContext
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

  private func route(_ request: WebRequest) throws(Refusal) -> WebReply {
    let methods = Self.methods(at: request.path)
    guard methods.contains(request.method) else { throw Refusal(405, "use \(methods.joined(separator: " or "))") }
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
        throw Refusal(400, "give input and value")
      }
      return try command { context.control.set(input: input, to: value, then: $0) }
    case "/fetch":
      let body = try Self.body(of: request)
      guard let feed = body["feed"].string else { throw Refusal(400, "give feed") }
      return try command { context.control.fetch(feed: feed, each: body["each"].isNull ? nil : body["each"], then: $0) }
    default: throw Refusal(404, "there are /, /events, /status, /graph, /metrics, /healthz, /set and /fetch")
    }
  }

  private func events(_ request: WebRequest) throws(Refusal) -> WebReply {
    func count(_ name: String, _ text: String?) throws(Refusal) -> Int? {
      guard let text, !text.isEmpty else { return nil }
      guard let number = Int(text), number >= 0 else { throw Refusal(400, "\(name) must be a whole number, 0 or more") }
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
      throw Refusal(400, error.description)
    }
  }

  private static func body(of request: WebRequest) throws(Refusal) -> JSON {
    // No form can send this type, and another site's script would first need our leave.
    guard request.headers["content-type"]?.lowercased().hasPrefix("application/json") == true else {
      throw Refusal(415, "send Content-Type: application/json")
    }
    guard let body = request.body else { throw Refusal(413, "the body is longer than 1 MB") }
    do { return try JSON(parsing: body) } catch { throw Refusal(400, "the body is not JSON: \(error)") }
  }

  private func status() throws(Refusal) -> JSON { .object(try answer { try context.status(then: $0) }) }

  private func command(_ ask: (@escaping @Sendable (String?) -> Void) -> Void) throws(Refusal) -> WebReply {
    let refusal: String? = try answer(to: ask)
    if let refusal { throw Refusal(400, refusal) }
    return WebReply(json: ["op": "ok"])
  }

  /// Blocks until the engine has answered.
  private func answer<Answer: Sendable>(to ask: (@escaping @Sendable (Answer) -> Void) throws -> Void) throws(Refusal)
    -> Answer
  {
    let box = Locked<Answer?>(nil)
    do {
      try ask { [live] answer in
        box.withLock { $0 = .some(answer) }
        live.withLock { _ in }
      }
    } catch {
      throw Refusal(503, "the state cannot be read")
    }
    live.wait(atMost: Self.patience) { $0.isStopped || box.current != nil ? true : nil }
    guard let answer = box.current else { throw Refusal(503, "the engine does not answer") }
    return answer
  }
}
