import Control
import Delivery
import HTTPServer
import Platform

/// What the web sink answers at each path.
struct Routes: Sendable {
  private static let engineTimeout = Duration.seconds(10)
  private static let safetyHeaders: Parameters = [
    "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin", "X-Frame-Options": "DENY",
  ]

  private let access: Access
  private let context: ServerContext
  private let shared: Locked<SharedState>
  private let eventResources: EventStream.Resources

  init(access: Access, context: ServerContext, shared: Locked<SharedState>) {
    self.access = access
    self.context = context
    self.shared = shared
    eventResources = EventStream.Resources(context: context, shared: shared)
  }

  func reply(to request: WebRequest) -> WebReply {
    var reply: WebReply
    do {
      try access.check(request)
      reply = try route(request)
    } catch {
      // The page holds no data, and it asks for the token itself.
      let isPage = error.status == 401 && request.path == "/"
      reply = isPage ? LivePage.reply : WebReply(json: ["error": .string(context.log.secrets.masked(error.message))])
      reply.status = error.status
      if error.status == 401 { reply.headers["WWW-Authenticate"] = "Bearer" }
      if error.status == 405 { reply.headers["Allow"] = Self.methods(at: request.path).joined(separator: ", ") }
    }
    reply.headers.entries += Self.safetyHeaders.entries
    return reply
  }

  /// Each control request of a kind is served at `/NAME`.
  private static func paths(of kind: RequestKind) -> [String] {
    controlRequests.filter { $0.kind == kind }.map { "/" + $0.name }
  }

  private static func methods(at path: String) -> [String] {
    paths(of: .change).contains(path) ? ["POST"] : ["GET", "HEAD"]
  }

  private func route(_ request: WebRequest) throws(WebRefusal) -> WebReply {
    let methods = Self.methods(at: request.path)
    guard methods.contains(request.method) else { throw WebRefusal(405, "use \(methods.joined(separator: " or "))") }
    if AtomFeeds.serves(request.path) {
      return try AtomFeeds(context: context).reply(to: request, names: shared.current.sinkStreams)
    }
    switch request.path {
    case "/": return LivePage.reply
    case "/events": return try events(request)
    case "/graph":
      let shared = shared.current
      let inputs = context.log.secrets.masked(shared.inputFields)
      return WebReply(json: ["sink": .string(context.sink), "nodes": shared.graph, "inputs": inputs])
    case "/metrics":
      let metrics = Metrics(status: .object(try submit(StatusRequest())))
      return WebReply(text: metrics.text, contentType: "text/plain; version=0.0.4; charset=utf-8")
    case "/healthz":
      let isPaused = try !JSON.object(submit(StatusRequest()))["paused"].isNull
      return WebReply(status: isPaused ? 503 : 200, text: isPaused ? "paused\n" : "ok\n")
    default: return try control(request)
    }
  }

  /// Serves a control request. Keys that it does not declare are ignored.
  private func control(_ request: WebRequest) throws(WebRefusal) -> WebReply {
    guard let type = controlRequests.first(where: { "/" + $0.name == request.path }),
      type.kind == .change || type.kind == .query
    else {
      let paths =
        ["/", "/events"] + Self.paths(of: .query) + ["/graph", "/feeds/NAME.atom", "/metrics", "/healthz"]
        + Self.paths(of: .change)
      throw WebRefusal(404, "there are \(paths.dropLast().joined(separator: ", ")) and \(paths.last ?? "")")
    }
    if type.kind == .query {
      let query = try refusing { () throws(Refusal) in try type.init(query: request.query) }
      return WebReply(json: .object(try submit(query)))
    }
    let members = try Self.body(of: request).object ?? [:]
    let reply = try submit(refusing { () throws(Refusal) in try type.init(members: members) })
    return WebReply(json: .object(JSONObject([("op", "ok")] + reply.map { ($0.key, $0.value) })))
  }

  private func events(_ request: WebRequest) throws(WebRefusal) -> WebReply {
    // A web client cannot send acks, so it cannot be a consumer.
    let query = request.query.entries.filter { $0.name != "consumer" }
    var subscription = try refusing { () throws(Refusal) in try SubscribeRequest(query: Parameters(query)) }
    if let lastID = request.headers["last-event-id"], !lastID.isEmpty {
      guard let seq = Int(lastID), seq >= 0 else {
        throw WebRefusal(400, "Last-Event-ID must be a whole number, 0 or more")
      }
      subscription.after = seq
    }
    let stream = try refusing { () throws(Refusal) in try EventStream(subscription, resources: eventResources) }
    // The header tells nginx not to hold events back.
    return WebReply(contentType: "text/event-stream", headers: ["X-Accel-Buffering": "no"], body: .stream(stream.next))
  }

  private static func body(of request: WebRequest) throws(WebRefusal) -> JSON {
    // Another site cannot send this type: a form does not offer it, and a script would need a CORS permission.
    guard request.headers["content-type"]?.lowercased().hasPrefix("application/json") == true else {
      throw WebRefusal(415, "send Content-Type: application/json")
    }
    guard let body = request.body else { throw WebRefusal(413, "the body is longer than 1 MB") }
    do { return try JSON(parsing: body) } catch { throw WebRefusal(400, "the body is not JSON: \(error)") }
  }

  /// Blocks until the engine has answered, or the sink stops.
  private func submit(_ request: any ControlRequest) throws(WebRefusal) -> JSONObject {
    let answer = Locked<ControlReply?>(nil)
    context.submit(request) { [shared] reply in
      answer.withLock { $0 = reply }
      // This wakes the wait below.
      shared.withLock { _ in }
    }
    shared.wait(atMost: Self.engineTimeout) { $0.isStopped || answer.current != nil ? true : nil }
    guard let reply = answer.current else { throw WebRefusal(503, "the engine does not answer") }
    return try refusing(reply.get)
  }

  /// Gives a refusal the HTTP status of its cause.
  private func refusing<Value>(_ work: () throws(Refusal) -> Value) throws(WebRefusal) -> Value {
    do { return try work() } catch { throw WebRefusal(error) }
  }
}
