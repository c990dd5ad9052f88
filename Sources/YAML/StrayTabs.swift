import Platform

/// Editors leave tabs on empty lines and before comments, where YAML allows them but libyaml does not.
enum StrayTabs {
  /// The text without those tabs. Every value stays on its line and in its column.
  static func removed(from bytes: Bytes) -> Bytes {
    let lines = bytes.split(separator: 0x0A, omittingEmptySubsequences: false).map { line in
      let content = line.drop { $0 == 0x20 || $0 == 0x09 }
      let isBlank = content.allSatisfy { $0 == 0x0D }
      // A line that starts with a space may belong to a block of text, in which a `#` starts no comment.
      let isComment = line.first == 0x09 && content.first == UInt8(ascii: "#")
      return (isBlank && line.contains(0x09)) || isComment ? content : line
    }
    return Bytes(lines.joined(separator: [0x0A]))
  }
}
