/// MQTT's rules for the names of topics, and for the filters that subscribe to them.
enum Topic {
  private static let longest = 65_535

  /// Whether a message can be published under this name.
  static func isName(_ text: String) -> Bool { isText(text) && !text.unicodeScalars.contains(where: isWildcard) }

  /// `+` stands for one whole level, and `#` for all that follow.
  static func isFilter(_ text: String) -> Bool {
    let levels = levels(of: text)
    return isText(text) && !levels.dropLast().contains("#")
      && levels.allSatisfy { $0 == "+" || $0 == "#" || !$0.unicodeScalars.contains(where: isWildcard) }
  }

  static func matches(_ name: String, filter: String) -> Bool {
    var rest = levels(of: name)[...]
    let pattern = levels(of: filter)
    // A shared subscription reads `$share/GROUP/FILTER`.
    for level in pattern.dropFirst(pattern.first == "$share" ? 2 : 0) {
      if level == "#" { return true }
      guard let next = rest.popFirst(), level == "+" || level == next else { return false }
    }
    return rest.isEmpty
  }

  /// Fetched text as a part of one level: what would end the level, or is not allowed, becomes `_`.
  static func level(of text: String) -> String {
    String(
      String.UnicodeScalarView(text.unicodeScalars.map { $0 == "/" || isWildcard($0) || isForbidden($0) ? "_" : $0 }))
  }

  private static func levels(of text: String) -> [String] {
    text.utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map {
      String(decoding: $0, as: UTF8.self)
    }
  }

  private static func isText(_ text: String) -> Bool {
    (1...longest).contains(text.utf8.count) && !text.unicodeScalars.contains(where: isForbidden)
  }

  static func isWildcard(_ scalar: Unicode.Scalar) -> Bool { scalar == "+" || scalar == "#" }

  private static func isForbidden(_ scalar: Unicode.Scalar) -> Bool {
    scalar.value < 0x20 || (0x7F...0x9F).contains(scalar.value) || scalar.properties.isNoncharacterCodePoint
  }
}
