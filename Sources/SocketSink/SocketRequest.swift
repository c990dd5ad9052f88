import Control
import Platform

/// A line that a socket client has sent.
struct SocketRequest: Sendable {
  private static let types = controlRequests.filter { $0.kind != .sinkReport }

  /// The request, or why the line is none.
  let content: Result<any ControlRequest, Refusal>
  /// The client's own label, which the reply repeats.
  private var ref: JSON?

  init(refused refusal: Refusal) { content = .failure(refusal) }

  init(line: ArraySlice<UInt8>) {
    do {
      guard let members = try JSON(parsing: line).object else {
        content = .failure(.badRequest(#"a request is a JSON object, such as {"op":"subscribe"}"#))
        return
      }
      ref = members["ref"]
      content = Result { () throws(Refusal) in try Self.request(in: members) }
    } catch {
      content = .failure(.badRequest("the line is not JSON: \(error)"))
    }
  }

  /// The `seq` of an `ack`. Nil for any other request.
  var ackedSeq: Int? { ((try? content.get()) as? AckRequest)?.seq }

  /// The line that answers this request.
  func reply(_ op: String, _ more: JSONObject = [:]) -> Bytes {
    var members: JSONObject = ["op": .string(op)]
    for (key, value) in more { members[key] = value }
    members["ref"] = ref
    return JSON.object(members).line
  }

  func reply(refusing refusal: Refusal, masking secrets: Secrets) -> Bytes {
    var members: JSONObject = ["message": .string(secrets.masked(refusal.description))]
    if refusal.cause != .badRequest { members["cause"] = .string(refusal.cause.rawValue) }
    return reply("error", members)
  }

  private static func request(in members: JSONObject) throws(Refusal) -> any ControlRequest {
    guard let type = types.first(where: { $0.name == members["op"]?.string }) else {
      let problem = members["op"].map { "there is no op \($0)" } ?? "the request has no op"
      throw .badRequest("\(problem); there are \(types.map { $0.name }.joined(separator: ", "))")
    }
    let known = type.keyNames + ["ref"]
    if let unknown = members.keys.first(where: { $0 != "op" && !known.contains($0) }) {
      let listed = type.keyNamesInErrors + ["ref"]
      throw .badRequest("\(type.name) has no key '\(unknown)'; it takes \(listed.joined(separator: ", "))")
    }
    return try type.init(members: members)
  }
}
