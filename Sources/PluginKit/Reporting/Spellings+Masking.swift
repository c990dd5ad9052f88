import Platform

extension Spellings {
  /// Fewer bytes of a secret than this are left beside an ellipsis, since ordinary text would match them by chance.
  private static let shortestPart = 3
  /// A message of ours cuts only a few values. This bounds the work for fetched text that is full of dots.
  private static let mostEllipses = 32
  private static let ellipses = ["...", "…"].map { Bytes($0.utf8) }

  func masked(_ bytes: Bytes) -> Bytes { replaced(in: bytes) { _ in Bytes(Secrets.mask.utf8) } }

  func masked(_ text: String) -> String { appear(in: text) ? masked(Bytes(text.utf8)).text : text }

  func masked(_ value: JSON) -> JSON { appear(in: value) ? value.mapTexts(masked) : value }

  func appear(in value: JSON) -> Bool {
    guard !isEmpty else { return false }
    return switch value {
    case .string(let text): appear(in: text)
    case .number(let number): hasNumbers && appear(in: number.description)
    case .array(let elements): elements.contains { appear(in: $0) }
    case .object(let members):
      members.withPacked { mayAppear(inJSON: $0.json) } != false
        && members.contains { appear(in: $0.key) || appear(in: $0.value) }
    default: false
    }
  }

  /// A quick test on JSON text. An escape could hide a spelling, so text with one must be looked at value by value.
  private func mayAppear(inJSON json: UnsafeRawBufferPointer) -> Bool {
    firstRange(in: json) != nil || json.contains(UInt8(ascii: "\\"))
  }

  /// Masks the start of a secret before an ellipsis, and the end of one after it.
  ///
  /// Code that shortens a value for a message often knows no secrets. It marks the cut with an ellipsis, and this
  /// gives the result that masking before the cut would have given.
  func maskedBesideEllipses(in message: Bytes) -> Bytes {
    Self.ellipses.reduce(message) { message, ellipsis in
      var masked = Bytes()
      var start = 0
      for _ in 0..<Self.mostEllipses {
        guard let cut = message.firstIndex(ofRun: ellipsis, from: start) else { break }
        let before = message[start..<cut]
        let after = message[(cut + ellipsis.count)...]
        let opening = longestPart(within: before.count) { before.suffix($1) == $0.prefix($1) }
        let ending = longestPart(within: after.count) { after.prefix($1) == $0.suffix($1) }
        masked += before.dropLast(opening)
        if opening > 0 { masked += Secrets.mask.utf8 }
        masked += ellipsis
        if ending > 0 { masked += Secrets.mask.utf8 }
        start = after.startIndex + ending
      }
      return masked + message[start...]
    }
  }

  /// The greatest length at which a part of any spelling matches; 0 if none does.
  private func longestPart(within room: Int, _ matches: (_ spelling: Bytes, _ length: Int) -> Bool) -> Int {
    spellings.reduce(0) { longest, spelling in
      let lengths = stride(from: min(spelling.count - 1, room), through: max(longest, Self.shortestPart), by: -1)
      return lengths.first { matches(spelling, $0) } ?? longest
    }
  }
}

extension JSON {
  /// Changes every text and key. A number whose digits are changed becomes text.
  func mapTexts(_ transform: (String) -> String) -> JSON {
    switch self {
    case .string(let text): return .string(transform(text))
    case .number(let number):
      let text = transform(number.description)
      return text == number.description ? self : .string(text)
    case .array(let elements): return .array(elements.map { $0.mapTexts(transform) })
    case .object(let members):
      return .object(JSONObject(members.map { (transform($0.key), $0.value.mapTexts(transform)) }))
    default: return self
    }
  }
}
