extension String {
  /// Whether it can be a method or a header's name (RFC 9110).
  package var isHTTPToken: Bool {
    !isEmpty && utf8.allSatisfy { $0 > 0x20 && $0 < 0x7F && !Self.isDelimiter($0) }
  }

  private static func isDelimiter(_ byte: UInt8) -> Bool {
    switch Unicode.Scalar(byte) {
    case "\"", "(", ")", ",", "/", ":", ";", "<", "=", ">", "?", "@", "[", "\\", "]", "{", "}": true
    default: false
    }
  }

  /// Whether two names are the same but for letter case. Most pairs already differ in length.
  func isSameHeader(as other: String) -> Bool { utf8.count == other.utf8.count && lowercased() == other.lowercased() }

  /// Whether it can be a header's value.
  package var isFitForHeader: Bool { utf8.allSatisfy { $0 >= 0x20 && $0 != 0x7F || $0 == 0x09 } }
}
