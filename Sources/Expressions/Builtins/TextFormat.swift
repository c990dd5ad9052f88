import Hashing
import JSONValue
import Platform

/// A way to write a value as text: `@base64`, `@csv` and the rest.
enum TextFormat: String, CaseIterable {
  case text, json, html, uri, urid, csv, tsv, sh, base64, base64d, base32, base32d

  static func complaint(about name: String) -> String {
    let nearest = nearestName(to: name, among: allCases.map(\.rawValue))
    return "@\(name) is not a valid format" + (nearest.map { "; did you mean @\($0)?" } ?? "")
  }

  func apply(to value: JSON, _ run: Run) throws -> String {
    switch self {
    case .text: return try run.text(value)
    case .json: return try run.json(value)
    case .csv, .tsv:
      guard let cells = value.array else { throw Failure(value, "cannot be \(rawValue)-formatted, only array") }
      return try cells.map { try cell($0, run) }.joined(separator: self == .csv ? "," : "\t")
    case .sh: return try (value.array ?? [value]).map { try cell($0, run) }.joined(separator: " ")
    default: return try encode(run.text(value), run)
    }
  }

  private func cell(_ value: JSON, _ run: Run) throws -> String {
    try run.allocate(elements: 2)
    switch value {
    case .array, .object:
      throw Failure(value, self == .sh ? "can not be escaped for shell" : "is not valid in a csv row")
    case .null where self != .sh: return ""
    case .number(let number) where self != .sh && number.double.isNaN: return ""
    case .string(let text):
      let quote = self == .csv ? "\"" : self == .sh ? "'" : ""
      return try quote + encode(text, run) + quote
    default: return try run.json(value)
    }
  }

  private func encode(_ text: String, _ run: Run) throws -> String {
    try run.spend(2 + text.utf8.count >> 2)
    try run.allocate(bytes: text.utf8.count * 3)
    var bytes: Bytes = []
    bytes.reserveCapacity(text.utf8.count)
    switch self {
    case .uri: bytes.append(percentEncoding: text.utf8, keeping: \.isUnreserved)
    case .urid: return try Self.percentDecoded(text)
    case .base64: bytes = BaseEncoding.base64.encode(text.utf8)
    case .base32: bytes = BaseEncoding.base32.encode(text.utf8)
    case .base64d, .base32d:
      guard let decoded = (self == .base64d ? BaseEncoding.base64 : .base32).decode(text.utf8) else {
        throw Failure(.string(text), "is not valid \(rawValue.dropLast()) data")
      }
      bytes = decoded
    default:
      for byte in text.utf8 {
        if let escape = escape(byte) { bytes += escape.utf8 } else { bytes.append(byte) }
      }
    }
    return bytes.text
  }

  private func escape(_ byte: UInt8) -> String? {
    switch (self, Unicode.Scalar(byte)) {
    case (_, "\0"): "\\0"
    case (.html, "<"): "&lt;"
    case (.html, ">"): "&gt;"
    case (.html, "&"): "&amp;"
    case (.html, "'"): "&apos;"
    case (.html, "\""): "&quot;"
    case (.csv, "\""): "\"\""
    case (.tsv, "\t"): "\\t"
    case (.tsv, "\r"): "\\r"
    case (.tsv, "\n"): "\\n"
    case (.tsv, "\\"): "\\\\"
    case (.sh, "'"): "'\\''"
    default: nil
    }
  }

  private static func percentDecoded(_ text: String) throws -> String {
    let (bytes, isValid) = Bytes(text.utf8).percentDecoded
    guard isValid, let decoded = String(validating: bytes, as: UTF8.self) else {
      throw Failure(.string(text), "is not a valid uri encoding")
    }
    return decoded
  }
}
