import Platform
import PluginKit
import Reading
import Testing

private let table = "id,name\n1,Tea\n2,Rye\n3,Oats\n"
private let wares: JSON = [["id": "1", "name": "Tea"], ["id": "2", "name": "Rye"], ["id": "3", "name": "Oats"]]

/// Tables that cannot be read rightly without an option: the text, what the warning advises, and options that settle it.
private let doubtful: [(text: String, advice: String, csv: JSON)] = [
  ("# by Ann, Bo\n" + table, "csv.comment: '#'", ["comment": "#"]),
  ("// terms\n" * 50 + table, "csv.comment: '//'", ["comment": "//"]),
  (table + "# end\n", "csv.comment: '#'", ["comment": "#"]),
  ("Terms\n" * 50 + table, "line 51", ["header": 51]),
  ("Stock,March\n" + table, "csv.header: 2", ["header": 2]),
  ("id,name\nnumber,\n1,Tea\n2,Rye\n3,Oats\n", "csv.skipFirst: 1", ["skipFirst": 1]),
  ("1,Tea\n2,Rye\n3,Oats\n", "csv.columns", ["columns": ["id", "name"]]),
  (table + "\nSource\nProvisional\n,\n", "csv.skipLast: 2", ["skipLast": 2]),
  ("```csv\n" + table + "```\n", "csv.skipLast: 1", ["skipLast": 1]),
  (table + "Total,6\n", "csv.skipLast: 1", ["skipLast": 1]),
]

@Test func aDoubtfulTableGetsAWarningWhoseOptionSettlesIt() throws {
  for (text, advice, csv) in doubtful {
    let warnings = try page(text.bytes, name: "a.csv").warnings
    #expect(warnings.count == 1 && warnings[0].contains(advice), "\(text) gave \(warnings)")
    #expect(rows(text.bytes, ["csv": csv]) == wares, "\(text)")
    #expect(try page(text.bytes, ["csv": csv]).warnings == [], "\(text)")
  }
}

@Test func aWarningCanBeAnsweredWithoutChangingTheRows() throws {
  for (text, _, _) in doubtful {
    let header: JSON = text.hasPrefix("```") ? 2 : 1
    let kept = try page(text.bytes, ["csv": ["header": header, "skipFirst": 0, "skipLast": 0]])
    #expect(try kept.warnings == [] && kept.items == page(text.bytes, name: "a.csv").items, "\(text)")
  }
}

@Test func anOrdinaryTableGetsNoWarning() throws {
  let tables = [
    table, "Stock\n\n" + table, table + "4\n", "#,name\n1,Tea\n", "# id,name\n1,Tea\n", "land,2025,2026\nPeru,15,25\n",
    "name,age\nAnn,n/a\nBo,3\nCy,4\n", "a,b\r\r\nx,y\r\r\nz,\r\r\n", "name\nAnn Lee\n\nBo Wu\n",
    "id;price\n1;2,5\n2;3,5\n",
  ]
  for text in tables { #expect(try page(text.bytes, name: "a.csv").warnings == [], "\(text)") }
}

@Test func theLabelOrTheOptionSettlesTheSeparator() throws {
  let text = "a, b\tc, d\n1, 2\t3, 4\n".bytes
  let expected: JSON = [["a, b": "1, 2", "c, d": "3, 4"]]
  #expect(rows(text, name: "a.tsv") == expected && rows(text, type: "text/tab-separated-values") == expected)
  #expect(try page(text, name: "a.csv").warnings.first?.hasSuffix("set csv.separator to the right one") == true)
  #expect(rows(text, ["csv": ["separator": "tab"]]) == expected)
  #expect(rows("a§b\n£1§°2".bytes, ["csv": ["separator": "§"]]) == [["a": "£1", "b": "°2"]])
  #expect(rows(table.bytes, name: "a.tsv") == wares)
}

@Test func aBareQuoteSwallowsNoRows() throws {
  let text = "id\tname\n1\t\"Open\n2\tA 12\" disc\n".bytes
  let expected: JSON = [["id": "1", "name": "\"Open"], ["id": "2", "name": "A 12\" disc"]]
  #expect(rows(text, name: "a.tsv") == expected && rows(text, ["csv": ["quote": "none"]]) == expected)
  for text in [text, "id\tname\n1\t\"Open\n2\t12\"\n".bytes] {
    #expect(try page(text, name: "a.tsv").warnings.first?.hasSuffix("set csv.quote: none") == true)
  }
  #expect(rows("a\n'x,''y'".bytes, ["csv": ["quote": "'", "separator": ","]]) == [["a": "x,'y"]])
}

@Test func theHeaderIsOnTheLineThatAnEditorShows() {
  #expect(rows(("sep=,\n\"Open quote\r\n\n# " + table).bytes, ["csv": ["header": 4, "comment": "#"]]) == wares)
  #expect(rows("a,b\n".bytes, ["csv": ["header": false]]) == [["column1": "a", "column2": "b"]])
  #expect(rows(table.bytes, ["csv": ["header": 9]]) == "csv.header is 9, but that line is empty or past the end")
}

@Test func aWrongOptionIsRefusedByName() {
  let wrong: [(String, JSON)] = [("header", 0), ("quote", "double"), ("separator", ";;"), ("separator", "\"")]
  for (name, value) in wrong {
    #expect(rows([], ["csv": .object([name: value])]).string?.hasPrefix("csv.\(name): ") == true, "\(name)")
  }
}

@Test func aStreamOfCSVFollowsTheOptions() throws {
  func streamed(_ lines: [String], _ csv: JSON) throws -> JSON {
    var documents = try LineDocuments(ReadingSettings(readingOptions(["csv": csv])))
    return .array(
      try lines.enumerated().flatMap { try documents.document(of: $1.bytes, number: $0 + 1).value.array ?? [] })
  }
  let lines = ["1,Tea", "# a, b", "2,Rye", "3,Oats"]
  #expect(try streamed(["Stock", "id,name", "n,"] + lines, ["header": 2, "skipFirst": 1, "comment": "#"]) == wares)
  #expect(try streamed(["# Stock", "id,name"] + lines, ["comment": "#"]) == wares)
  #expect(try streamed(lines, ["columns": ["id", "name"], "comment": "#"]) == wares)
  #expect(throws: OptionError.self) { try streamed([], ["skipLast": 1]) }
}
