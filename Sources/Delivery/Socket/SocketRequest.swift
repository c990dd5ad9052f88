import Platform
import Records

/// A line that a socket client has sent.
struct SocketRequest: Sendable {
  enum Operation: Sendable {
    case subscribe(Interest)
    case ack(Int)
    case set(input: String, value: JSON)
    case fetch(feed: String, each: JSON?)
    case status
    case wrong(String)
  }

  private static let keys: KeyValuePairs = [
    "subscribe": ["from", "filter", "after", "consumer", "last"], "ack": ["seq"], "set": ["input", "value"],
    "fetch": ["feed", "each"], "status": [],
  ]

  let operation: Operation
  private let ref: JSON?

  init(wrong message: String) { (operation, ref) = (.wrong(message), nil) }

  init(line: ArraySlice<UInt8>) {
    do {
      guard let members = try JSON(parsing: line).object else {
        self.init(wrong: #"a request is a JSON object, such as {"op":"subscribe"}"#)
        return
      }
      self.init(members)
    } catch {
      self.init(wrong: "the line is not JSON: \(error)")
    }
  }

  private init(_ members: JSONObject) {
    ref = members["ref"]
    do { operation = try Self.operation(in: members) } catch { operation = .wrong(error.description) }
  }

  /// The line that answers it.
  func reply(_ op: String, _ more: JSONObject = [:]) -> Bytes {
    var members: JSONObject = ["op": .string(op)]
    for (key, value) in more { members[key] = value }
    members["ref"] = ref
    return JSON.object(members).serialized + [.newline]
  }

  /// `ok`, or the error if there is a refusal.
  func reply(refusal: String?) -> Bytes { refusal.map { reply("error", ["message": .string($0)]) } ?? reply("ok") }

  private static func operation(in members: JSONObject) throws(SinkError) -> Operation {
    guard let op = members["op"]?.string, let known = keys.first(where: { $0.key == op })?.value else {
      let problem = members["op"].map { "there is no op \($0)" } ?? "the request has no op"
      throw SinkError("\(problem); there are \(keys.map(\.key).joined(separator: ", "))")
    }
    if let unknown = members.keys.first(where: { $0 != "op" && $0 != "ref" && !known.contains($0) }) {
      throw SinkError("\(op) has no key '\(unknown)'; it takes \((known + ["ref"]).joined(separator: ", "))")
    }
    func optional<Value>(_ key: String, _ type: String, _ read: (JSON) -> Value?) throws(SinkError) -> Value? {
      guard let given = members[key], !given.isNull else { return nil }
      guard let value = read(given) else { throw SinkError("\(key) must be \(type)") }
      return value
    }
    func count(_ key: String) throws(SinkError) -> Int? {
      try optional(key, "a whole number, 0 or more") { $0.int.flatMap { $0 >= 0 ? $0 : nil } }
    }
    func text(_ key: String) throws(SinkError) -> String? { try optional(key, "text") { $0.string } }
    func required<Value>(_ key: String, _ value: Value?) throws(SinkError) -> Value {
      guard let value else { throw SinkError("\(op) needs \(key)") }
      return value
    }

    switch op {
    case "subscribe":
      var interest = Interest()
      interest.from = try optional("from", "a name or a list of up to 10000 names") { given -> [String]? in
        let names = (given.array ?? [given]).map(\.string)
        return names.contains(nil) || names.count > 10_000 ? nil : names.compactMap { $0 }
      }
      interest.consumer = try optional("consumer", "a name of 1 to \(Consumer.longestName) bytes") { given in
        given.string.flatMap { (1...Consumer.longestName).contains($0.utf8.count) ? $0 : nil }
      }
      (interest.filter, interest.after, interest.last) = try (text("filter"), count("after"), count("last"))
      return .subscribe(interest)
    case "ack": return .ack(try required("seq", count("seq")))
    case "set": return try .set(input: required("input", text("input")), value: required("value", members["value"]))
    case "fetch": return .fetch(feed: try required("feed", text("feed")), each: try optional("each", "a value") { $0 })
    default: return .status
    }
  }
}
