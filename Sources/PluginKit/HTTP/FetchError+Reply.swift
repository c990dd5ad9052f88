import Platform

extension FetchError {
  /// The error for a failed reply: its status, and what the service said in JSON, HTML or text.
  /// - Parameter kind: the type, where the plugin knows better than the status.
  public init(_ reply: HTTPReply, as kind: Kind? = nil) {
    let words = reply.serviceWords.map { ": \($0)" } ?? ""
    self.init(kind ?? Kind(status: reply.status), "HTTP \(reply.status)\(words)", status: reply.status)
  }
}

extension HTTPReply {
  /// What the body says, as one short line; nil if it is empty or binary.
  var serviceWords: String? {
    if case let body = errorBody, !body.isNull { return body.complaint }
    let start = body.prefix(Self.longestError)
    guard !start.contains(0) else { return nil }
    let text = String(decoding: start, as: UTF8.self)
    let isMarkup = text.unicodeScalars.first { !$0.properties.isWhitespace && $0 != "\u{FEFF}" } == "<"
    let words = (isMarkup ? text.plainTextFromHTML : text).shortened(to: JSON.longestComplaint)
    return words.isEmpty ? nil : words
  }
}

extension JSON {
  fileprivate static let longestComplaint = 500

  /// Where services put their explanations, in the order in which they read best.
  private static let explainingKeys = [
    "error", "errors", "title", "message", "errormessage", "errordescription", "statusmessage", "msg", "description",
    "detail", "reason",
  ]

  /// The messages in an error's body as one short line, or else the start of the body itself.
  package var complaint: String {
    var seen = Set<String>()
    var found = explanations(depth: 4).filter { seen.insert($0).inserted }
    // Mostly `status` is a word such as "error", but some services put their sentence there.
    if found.isEmpty, let status = self["status"].string, status.utf8.contains(0x20) { found = [status] }
    return (found.isEmpty ? description : found.joined(separator: ": ")).shortened(to: Self.longestComplaint)
  }

  private func explanations(depth: Int) -> [String] {
    switch self {
    case .string(let text): text.isEmpty ? [] : [text]
    case .array(let elements) where depth > 0: elements.prefix(3).flatMap { $0.explanations(depth: depth - 1) }
    case .object(let members) where depth > 0:
      Self.explainingKeys.flatMap { key in
        members.first { $0.key.looseName == key }?.value.explanations(depth: depth - 1) ?? []
      }
    default: []
    }
  }
}

extension String {
  /// The text on one line of about `limit` bytes at most.
  ///
  /// It is cut between words and ends in an ellipsis, beside which `Secrets` masks even a part of a secret.
  package func shortened(to limit: Int) -> String {
    var bytes = Bytes(utf8.prefix(limit + 1))
    if bytes.count > limit {
      let end = bytes.lastIndex { $0 <= 0x20 || $0 == UInt8(ascii: "\"") || $0 >= 0xC2 } ?? 0
      bytes.replaceSubrange(end..., with: "…".utf8)
    }
    return bytes.text.printableLine.split(separator: " ").joined(separator: " ")
  }
}
