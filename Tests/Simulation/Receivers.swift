import JSONValue
import PluginKit

/// The servers that the webhook and chat sinks post to.
struct Receivers {
  static let host = "127.0.0.3"

  enum Fault: CaseIterable {
    case down, gone, slow
    /// It takes the record, but its answer never arrives.
    case lostAnswer
    /// It redirects to a page that asks for a password.
    case signedOut
  }

  /// By sink: the records that were taken, with their `Idempotency-Key`.
  private(set) var taken: [String: [(record: JSON, key: String?)]] = [:]
  /// By sink: what is wrong, and until when.
  var faults: [String: (fault: Fault, until: Duration)] = [:]

  /// A receiver never takes these records. The sink must report them on `errors`, and go on.
  static func refuses(id: String) -> Bool { id.hasSuffix("7") }

  mutating func answer(_ exchange: Exchange, to address: WebAddress, at time: Duration) -> Network.Answer {
    guard address.path != "/login" else {
      let page = Array(#"<html><form><input type="password"></form></html>"#.utf8)
      return .reply(HTTPReply(status: 200, headers: ["content-type": "text/html"], body: page, url: ""), after: .zero)
    }
    let sink = String(address.path.dropFirst())
    var record = (try? JSON(parsing: exchange.body ?? [])) ?? .null
    // A chat's message is a record's `seq` and id.
    if let words = record["text"].string?.split(separator: " "), words.count == 2 {
      record = ["seq": JSON(Int(words[0])), "id": .string(String(words[1]))]
    }
    let fault = faults[sink].flatMap { time < $0.until ? $0.fault : nil }
    switch fault {
    case .down: return .status(503)
    case .gone: return .status(404)
    case .signedOut: return .reply(HTTPReply(status: 302, headers: ["location": "/login"], url: ""), after: .zero)
    case .slow, .lostAnswer, nil:
      if Self.refuses(id: record["id"].string ?? "") { return .status(422) }
      taken[sink, default: []].append((record, exchange.headers["Idempotency-Key"]))
      return fault == .lostAnswer ? .noConnection : .json([:], after: fault == .slow ? .seconds(15) : .milliseconds(50))
    }
  }
}
