import Platform

/// Why an expression or a template did not compile, or failed.
package struct ExpressionError: Error, Equatable, CustomStringConvertible {
  package let message: String
  /// The place in the source, in bytes of UTF-8.
  package let offset: Int?
  /// The expression took too many steps, too much memory or went too deep.
  package let isLimit: Bool
  fileprivate var place: String?

  package init(message: String, offset: Int? = nil, isLimit: Bool = false) {
    self.message = message
    self.offset = offset
    self.isLimit = isLimit
  }

  package var description: String { place.map { "\(message) (\($0))" } ?? message }
}

/// The text of an expression or a template, which can say where in it an error lies.
struct SourceText: Sendable {
  let text: String
  let bytes: Bytes
  /// The parts that came from a `${NAME}`. They open no template, and may be secret.
  let literals: [Range<Int>]

  init(_ text: String, literals: [Range<Int>] = []) {
    self.text = text
    self.literals = literals
    bytes = Bytes(text.utf8)
  }

  func isLiteral(at offset: Int) -> Bool { literals.contains { $0.contains(offset) } }

  func line(at offset: Int) -> Int { bytes.prefix(offset).count { $0 == 0x0A } + 1 }

  func error(_ message: String, at offset: Int, isLimit: Bool = false) -> ExpressionError {
    let offset = min(offset, bytes.count)
    let lineStart = bytes[..<offset].lastIndex(of: 0x0A).map { $0 + 1 } ?? 0
    let lineEnd = bytes[offset...].firstIndex(of: 0x0A) ?? bytes.count
    var start = max(lineStart, offset - 40)
    var end = min(lineEnd, offset + 40)
    while start > lineStart, bytes[start].isContinuation { start -= 1 }
    while end < lineEnd, bytes[end].isContinuation { end += 1 }
    let shown = (start..<end).map { isLiteral(at: $0) ? UInt8(ascii: "*") : max(bytes[$0], 0x20) }.text
    let column = bytes[lineStart..<offset].count { !$0.isContinuation } + 1
    let lineName = lineStart > 0 ? "line \(line(at: offset)), " : ""
    var error = ExpressionError(message: message, offset: offset, isLimit: isLimit)
    error.place =
      "at \(lineName)column \(column) of `\(start > lineStart ? "…" : "")\(shown)\(end < lineEnd ? "…" : "")`"
    return error
  }
}
