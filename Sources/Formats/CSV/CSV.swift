import JSONValue
import Platform

/// Writes CSV that is safe to open in a spreadsheet.
package enum CSV {
  /// One row, without its line end. Null is an empty cell, and a list or mapping is written as JSON.
  package static func line(_ cells: [JSON]) -> String {
    let line = cells.map(cell).joined(separator: ",")
    // Readers skip an empty line, so a lone empty cell gets quotes.
    return line.isEmpty ? "\"\"" : line
  }

  private static func cell(_ value: JSON) -> String {
    guard var text = value.text else { return "" }
    if value.string != nil, isFormula(text) { text = "'" + text }
    // A `;` is quoted too. A spreadsheet that uses it as the separator would start a new cell there, and that cell
    // could be a formula.
    guard text.utf8.contains(where: { ",;\"\t\r\n".utf8.contains($0) }) else { return text }
    let quote = UInt8(ascii: "\"")
    var quoted = [quote]
    for byte in text.utf8 {
      quoted.append(byte)
      if byte == quote { quoted.append(byte) }
    }
    return quoted.text + "\""
  }

  private static func isFormula(_ text: String) -> Bool {
    guard let first = text.unicodeScalars.first(where: { $0 != " " && $0 != "\n" }) else { return false }
    guard "=+-@\t\r＝＋－＠".unicodeScalars.contains(first) else { return false }
    return first != "-" || (try? JSON(parsing: text))?.number == nil
  }
}
