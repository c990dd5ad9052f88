/// How text is written so that a service shows it as it is, and how long it may be.
package struct MessageFormat: Sendable {
  enum Unit {
    case codePoints, bytes
  }

  /// A character, with what an escape may depend on.
  struct Place {
    let character: Unicode.Scalar
    /// Whether its line so far holds only digits, perhaps after spaces.
    let followsLeadingNumber: Bool
    /// Whether it is in an `http` or `https` link, which ends at white space.
    let isInLink: Bool
  }

  private static let ellipsis = "…"

  /// The longest message, with its escapes and the ellipsis.
  let limit: Int
  var unit = Unit.codePoints
  /// What is sent in place of a character; nil if it goes as it is.
  var escape: @Sendable (Place) -> String? = { _ in nil }

  /// The text with its escapes. If it is too long, it is cut between two of them and ends in an ellipsis.
  func message(_ text: String) -> String {
    let scalars = text.unicodeScalars
    var pieces: [String] = []
    var length = 0
    var isInLink = false
    // How many digits the line holds, or nil once it holds anything but digits and spaces.
    var leadingDigits: Int? = 0
    for index in scalars.indices where length <= limit {
      let character = scalars[index]
      if character.properties.isWhitespace {
        isInLink = false
      } else if character == "h", !isInLink {
        isInLink = ["http://", "https://"].contains { scalars[index...].starts(with: $0.unicodeScalars) }
      }
      let place = Place(character: character, followsLeadingNumber: leadingDigits ?? 0 > 0, isInLink: isInLink)
      let piece = escape(place) ?? String(character)
      pieces.append(piece)
      length += size(of: piece)
      switch character {
      case "\n": leadingDigits = 0
      case "0"..."9": leadingDigits? += 1
      case " ": break
      default: leadingDigits = nil
      }
    }
    guard length > limit else { return pieces.joined() }
    while length + size(of: Self.ellipsis) > limit, let last = pieces.popLast() { length -= size(of: last) }
    return pieces.joined() + Self.ellipsis
  }

  private func size(of text: String) -> Int { unit == .bytes ? text.utf8.count : text.unicodeScalars.count }
}
