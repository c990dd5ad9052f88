import Platform
import PluginKit
import TestSupport
import Testing

private func row(_ number: Int, _ texts: String...) -> String {
  "<row r='\(number)'>" + texts.map { "<c t='inlineStr'><is><t>\($0)</t></is></c>" }.joined() + "</row>"
}

@Test func aCellReadsAsWhatTheSheetShows() {
  let cells: [(String, JSON)] = [
    ("<c><v>0.10000000000000001</v></c>", 0.1), ("<c><f>1+1</f><v>2</v></c>", 2), ("<c t='b'><v>1</v></c>", true),
    ("<c t='e'><v>#N/A</v></c>", "#N/A"), ("<c t='s'><v>1</v></c>", "Two fonts\r"),
    ("<c s='1'><v>46082</v></c>", "2026-03-01"), ("<c s='2'><v>46082.34166666666</v></c>", "2026-03-01T08:12:00"),
    ("<c s='1'><v>1</v></c>", "1900-01-01"), ("<c s='3'><v>0.5</v></c>", "12:00:00"), ("<c s='4'><v>1.5</v></c>", 1.5),
    ("<c s='5'><v>3</v></c>", 3), ("<c s='1'><v>1e300</v></c>", 1e300),
  ]
  for (cell, value) in cells { #expect(rows(workbook(row(1, "a") + "<row>\(cell)</row>")) == [["a": value]]) }
  let mac = workbook(row(1, "a") + "<row><c s='1'><v>1</v></c></row>", properties: "<workbookPr date1904='1'/>")
  #expect(rows(mac) == [["a": "1904-01-02"]])
}

@Test func aSheetIsLaidOutAsCSVIs() {
  let sparse = "<row r='4'><c r='A4'><v>1</v></c><c r='C4'><v>3</v></c><c r='XFD4' s='1'/></row>"
  #expect(rows(workbook(row(1, "Stock") + row(3, "id", "b") + sparse)) == [["id": 1, "b": "", "column3": 3]])
  let book = workbook(row(1, "Stock", "March") + row(3, "id", "b") + row(4, "# x") + row(5, "1", "2") + row(6, "End"))
  #expect(rows(book, ["csv": ["header": 3, "comment": "#", "skipLast": 1]]) == [["id": "1", "b": "2"]])
}

@Test func sheetPicksByName() throws {
  let book = workbook(row(1, "a") + row(2, "north"), south: row(1, "a") + row(2, "south"))
  #expect(rows(zipped(["in/book.xlsx": book]), ["sheet": "South"]) == [["a": "south"]])
  #expect(try page(book).warnings == ["only the first sheet was read; set sheet to one of 'North' and 'South'"])
  #expect(rows(book, ["sheet": "West"]) == "the workbook has no sheet 'West'; it has 'North' and 'South'")
  #expect(rows("a\n1".bytes, ["sheet": "South"]).string?.hasPrefix("this is not an xlsx workbook") == true)
}

@Test func aDamagedSheetGivesRowsOrAnErrorAndNeverACrash() {
  let sheet = "<row r='1'><c r='A1' t='s'><v>0</v></c></row><row r='2'><c r='AB2' s='2'><v>46082.5</v></c></row>"
  var random = SeededRandom(seed: 1)
  let outcomes = (0..<300).map { _ in rows(workbook(random.mutated(sheet.bytes).text)).array == nil }
  #expect(Set(outcomes) == [true, false])
}
