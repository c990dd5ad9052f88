extension String {
  /// The text in quotes. A long one is left out, since a secret that is cut short would escape masking.
  package var quoted: String { utf8.count > 200 ? "(a text of \(utf8.count) bytes)" : "'\(self)'" }

  /// The end of a message about this unknown name: the nearest valid one, else all of them if they are few.
  package func suggestion(among names: [String]) -> String {
    hint(
      for: self, among: names, otherwise: (1...30).contains(names.count) ? "expected \(names.listed(with: "or"))" : nil)
  }

  package func holds(_ run: String) -> Bool {
    var text = self
    return text.withUTF8 { UnsafeRawBufferPointer($0).firstIndex(ofRun: Bytes(run.utf8)) != nil }
  }
}

extension [String] {
  /// `a, b or c`
  package func listed(with conjunction: String) -> String {
    guard count > 1, let last else { return joined() }
    return "\(dropLast().joined(separator: ", ")) \(conjunction) \(last)"
  }
}
