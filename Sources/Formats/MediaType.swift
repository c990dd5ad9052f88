import Platform

/// The parts of a `Content-Type` header, in lower case.
package struct MediaType {
  /// What follows the slash, such as `atom+xml`.
  package let subtype: String
  package let charset: String?

  package init(_ header: String) {
    (subtype, charset) = TextCursor.reading(header.lowercased()) { cursor in
      cursor.take(through: "/")
      let subtype = cursor.take { $0 != UInt8(ascii: ";") && $0 != UInt8(ascii: ",") }.withoutOuterSpace.text
      return (subtype, cursor.take(through: "charset") == nil ? nil : cursor.takeCharsetName())
    }
  }
}

extension TextCursor {
  /// Takes the `= "name"` that follows `charset` or `encoding`.
  mutating func takeCharsetName() -> String? {
    take { $0.isASCIISpace || "=\"'".utf8.contains($0) }
    let name = take { $0.isASCIILetter || $0.isASCIIDigit || "-_.:".utf8.contains($0) }
    return name.isEmpty ? nil : name.text.lowercased()
  }
}
