import Hashing
import Platform

/// A line that the scheduler sends to a plugin that is a program.
package enum HostMessage: Sendable {
  case poll(PollOrder)
  case reply(HTTPReply)
  case failure(FetchError)
  case next

  /// What a program is told at the start of a poll. But for the options, these are as in `PollContext`.
  package struct PollOrder: Sendable {
    package let options: JSON
    package let cursor: JSON
    package let position: JSON
    package let feed: String
    package let now: Instant
    package let timeout: Duration
    package let cacheFolder: String

    package init(options: JSON, context: PollContext) {
      self.options = options
      cursor = context.cursor
      position = context.position
      feed = context.feed
      now = context.now
      timeout = context.timeout
      cacheFolder = Path.absolute(context.cacheFolder)
    }

    init(_ message: JSON) {
      options = message["options"].isNull ? [:] : message["options"]
      cursor = message["cursor"]
      position = message["position"]
      feed = message["feed"].string ?? "feed"
      now = Instant(message["now"]) ?? .now
      timeout = .seconds(message["timeout"].double ?? 30)
      cacheFolder = message["cacheFolder"].string ?? "."
    }
  }

  package var json: JSON {
    switch self {
    case .next: return ["op": "next"]
    case .failure(let error): return error.json(op: "failure")
    case .poll(let order):
      return [
        "op": "poll", "options": order.options, "cursor": order.cursor, "position": order.position,
        "feed": .string(order.feed), "now": .string(order.now.iso8601Milliseconds),
        "timeout": JSON(seconds: order.timeout), "cacheFolder": .string(order.cacheFolder),
      ]
    case .reply(let reply):
      var message: JSONObject = [
        "op": "reply", "status": JSON(reply.status), "url": .string(reply.url), "headers": reply.headers.asMapping,
      ]
      message.setBody(reply.body)
      return .object(message)
    }
  }

  package init?(_ message: JSON) {
    switch message["op"].string {
    case "poll": self = .poll(PollOrder(message))
    case "next": self = .next
    case "failure": self = .failure(FetchError(message: message))
    case "reply":
      self = .reply(
        HTTPReply(
          status: message["status"].int ?? 200, headers: Parameters(mapping: message["headers"]),
          body: message.bodyBytes ?? [], url: message["url"].string ?? ""))
    default: return nil
    }
  }
}

// MARK: - Parts that the messages of both sides have

extension FetchError {
  init(message: JSON) {
    let kind = message["type"].string.flatMap(Kind.init) ?? .plugin
    self.init(kind, message["message"].text ?? "the plugin gave no reason", status: message["status"].int)
    itemID = message["id"].filledText
  }

  func json(op: String? = nil) -> JSON {
    let members: JSONObject = [
      "op": JSON(op), "type": .string(kind.rawValue), "message": .string(message), "status": JSON(status),
      "id": JSON(itemID),
    ]
    return members.withoutNulls
  }
}

extension Parameters {
  /// A list repeats its name, and null is left out.
  init(mapping: JSON) {
    self.init(
      (mapping.object ?? [:]).flatMap { name, value in
        (value.array ?? [value]).compactMap(\.text).map { (name: name, value: $0) }
      })
  }

  var asMapping: JSON {
    var mapping = JSONObject()
    for (name, value) in entries {
      mapping[name] = mapping[name].map { .array(($0.array ?? [$0]) + [.string(value)]) } ?? .string(value)
    }
    return .object(mapping)
  }
}

extension JSONObject {
  var withoutNulls: JSON { .object(JSONObject(distinct: filter { !$0.value.isNull })) }

  mutating func setBody(_ bytes: Bytes) {
    let text = bytes.contains(0) ? nil : String(validating: bytes, as: UTF8.self)
    self["body"] = .string(text ?? bytes.base64)
    if text == nil { self["base64"] = true }
  }
}

extension JSON {
  /// A whole number where the duration is one.
  package init(seconds duration: Duration) {
    let microseconds = duration.inMicroseconds
    self = microseconds.isMultiple(of: 1_000_000) ? JSON(microseconds / 1_000_000) : JSON(duration.inSeconds)
  }

  /// The bytes of a message's `body`. Nil if it is no text, or is not the base64 that it claims to be.
  var bodyBytes: Bytes? {
    guard let text = self["body"].string else { return nil }
    return self["base64"] == true ? BaseEncoding.base64.decode(text.utf8) : Bytes(text.utf8)
  }
}
