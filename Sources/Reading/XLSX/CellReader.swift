import Formats
import Platform
import PluginKit

/// Reads the value of a sheet's cell. For a formula, that is the result which the spreadsheet saved.
struct CellReader {
  private let sharedStrings: [String]
  /// By the index of a style, how it shows a number. Nil means as a number.
  private let dateStyles: [DateStyle?]
  private let startsIn1904: Bool

  /// - Parameter startsIn1904: whether dates are counted in days from 1904, as on old Macs, and not from 1900.
  init(sharedStrings: XMLElement?, styles: XMLElement?, startsIn1904: Bool) {
    self.sharedStrings = sharedStrings?.children.map(Self.text(ofString:)) ?? []
    self.startsIn1904 = startsIn1904
    var custom: [Int: DateStyle?] = [:]
    for format in styles?.child("numFmts")?.children ?? [] {
      guard let id = format["numFmtId"].flatMap({ Int($0) }) else { continue }
      custom[id] = .some(DateStyle(formatCode: format["formatCode"] ?? ""))
    }
    dateStyles = (styles?.child("cellXfs")?.children ?? []).map { style in
      let id = style["numFmtId"].flatMap { Int($0) } ?? 0
      return custom[id] ?? DateStyle(builtInFormat: id)
    }
  }

  /// Returns nil for an empty cell.
  func value(of cell: XMLElement) throws(FormatError) -> JSON? {
    if cell["t"] == "inlineStr" { return cell.child("is").map { .string(Self.text(ofString: $0)) } }
    guard let stored = cell.child("v"), case let text = stored.text, !text.isEmpty else { return nil }
    switch cell["t"] {
    case "s":
      guard let index = Int(text), sharedStrings.indices.contains(index) else {
        throw Workbook.damaged("a cell refers to a text that is not there")
      }
      return .string(sharedStrings[index])
    case "b": return .bool(text == "1" || text == "true")
    case nil, "n": return number(text, styleIndex: cell["s"].flatMap { Int($0) } ?? 0)
    // The text of a formula, an error such as `#N/A`, or a date in ISO 8601.
    default: return .string(Self.unescaped(stored.untrimmedText))
    }
  }

  private func number(_ text: String, styleIndex: Int) -> JSON {
    guard let number = Double(text), number.isFinite else { return .string(text) }
    if dateStyles.indices.contains(styleIndex),
      let date = dateStyles[styleIndex]?.iso8601(days: number, startsIn1904: startsIn1904)
    {
      return .string(date)
    }
    // Excel saves 0.1 as 0.10000000000000001. As a `Double` it is written short again.
    return Int(text).map { JSON($0) } ?? JSON(number)
  }

  /// A text is one `t`, or runs in several fonts with a `t` each. Its other children are aids to pronunciation.
  private static func text(ofString element: XMLElement) -> String {
    let pieces = element.children.compactMap { $0.name.local == "t" ? $0 : $0.name.local == "r" ? $0.child("t") : nil }
    return unescaped(pieces.map(\.untrimmedText).joined())
  }

  /// A character that XML cannot hold is saved as `_x000D_`.
  private static func unescaped(_ text: String) -> String {
    guard text.utf8.contains(UInt8(ascii: "_")) else { return text }
    return TextCursor.reading(text) { cursor in
      var result = Bytes()
      while true {
        result += cursor.take { $0 != UInt8(ascii: "_") }
        if cursor.isAtEnd { return result.text }
        if cursor.isAt(word: "_x"), cursor.peek(6) == UInt8(ascii: "_"),
          let scalar = UInt32((2..<6).map(cursor.peek).text, radix: 16).flatMap(Unicode.Scalar.init)
        {
          result += scalar.utf8
          cursor.place += 7
        } else {
          result.append(cursor.byte)
          cursor.place += 1
        }
      }
    }
  }
}
