import Formats
import Platform
import PluginKit

/// An xlsx file: a zip of XML files that refer to each other.
struct Workbook {
  static let mainPath = "xl/workbook.xml"
  private static let relationshipsPath = "xl/_rels/workbook.xml.rels"

  private let zip: Bytes
  private let unpacker: Unpacker

  init(_ zip: Bytes, _ unpacker: Unpacker) {
    self.zip = zip
    self.unpacker = unpacker
  }

  /// The rows of the sheet with that name, or of the first sheet.
  func rows(ofSheet name: String?) throws(FormatError) -> SheetRows {
    let main = try parse(Self.mainPath).root
    let relationships = try parse(Self.relationshipsPath).root.children
    func path(where matches: (XMLElement) -> Bool) -> String? {
      relationships.first(where: matches)?["Target"].map { $0.hasPrefix("/") ? String($0.dropFirst()) : "xl/" + $0 }
    }
    func part(ofType type: String) throws(FormatError) -> (root: XMLElement, byteCount: Int)? {
      guard let path = path(where: { $0["Type"]?.hasSuffix("/" + type) == true }) else { return nil }
      return try parse(path)
    }

    let sheets = main.child("sheets")?.children ?? []
    let names = sheets.prefix(20).compactMap { $0["name"]?.quoted }.listed(with: "and")
    guard let sheet = sheets.first(where: { name == nil || $0["name"] == name }) else {
      throw FormatError(name.map { "the workbook has no sheet \($0.quoted); it has \(names)" } ?? "it has no sheet")
    }
    let id = sheet.attributes.first { $0.name.local == "id" }?.value
    guard let sheetPath = path(where: { $0["Id"] == id }) else { throw Self.damaged("the sheet's file is not named") }
    let content = try parse(sheetPath)
    guard let data = content.root.child("sheetData") else {
      throw FormatError("the sheet \((sheet["name"] ?? "").quoted) has no cells; set sheet to the name of another")
    }
    let strings = try part(ofType: "sharedStrings")
    let cells = CellReader(
      sharedStrings: strings?.root, styles: try part(ofType: "styles")?.root,
      startsIn1904: ["1", "true"].contains(main.child("workbookPr")?["date1904"]))
    var rows = SheetRows(data.children, cells: cells, byteCount: content.byteCount + (strings?.byteCount ?? 0))
    if name == nil, sheets.count > 1 { rows.warnings = ["only the first sheet was read; set sheet to one of \(names)"] }
    return rows
  }

  private func parse(_ path: String) throws(FormatError) -> (root: XMLElement, byteCount: Int) {
    guard let file = try unpacker.files(in: zip, of: .zip, where: { $0 == path }).first else {
      throw Self.damaged("it lacks \(path)")
    }
    do {
      return (try XMLElement(parsing: CharacterSets.utf8(file.bytes), maxDepth: 64), file.bytes.count)
    } catch {
      throw error.inFile(path)
    }
  }

  static func damaged(_ problem: String) -> FormatError { FormatError("the workbook is damaged: \(problem)") }
}

extension XMLElement {
  /// The first child of that name, whatever its prefix.
  func child(_ localName: String) -> XMLElement? { children.first { $0.name.local == localName } }
}
