import Formats
import JSONValue
import Platform
import Reading
import TestSupport
import Testing

@Test func aTableReadsTheSameHoweverItWasSaved() {
  let saved: [Bytes] = [
    "id,name\n1,é\n2,\"b, c\"\n".bytes, "\u{FEFF}id,name\r\n1,é\r\n2,\"b, c\"".bytes,
    "id;name\r\n1;\u{E9}\r\n;\r\n2;b, c\r\n\r\n\u{1A}".rawBytes,
    "\u{FEFF}id\tname\r\n1\té\r\n2\tb, c\r\n".utf16LittleEndian,
    "id|name\r1|é\r2|b, c\r".bytes, "sep=:\nid:name\n1:é\n2:b, c\n".bytes, " id , name \n1,é\n2, \"b, c\"\n".bytes,
    "Stock\n\nid,name\n1,é\n2,\"b, c\"\n".bytes, "Stock;;;\n;;;\nid;name;;\n1;é;;\n2;b, c;;\n".bytes,
    "Stock, March\nid;name\n1;é\n2;b, c\n".bytes, "Shop\nStock\nMarch\nDraft\nid,name\n1,é\n2,\"b, c\"\n".bytes,
    "id,name\n1,é,\n2,\"b, c\",\n".bytes, "id; name\n1; é\n2; b, c\n".bytes,
  ]
  for bytes in saved {
    #expect(read(bytes, as: .csv) == #"[{"id":"1","name":"é"},{"id":"2","name":"b, c"}]"#, "\(bytes.text)")
  }
}

private let quoteAdvice = "if quotes are ordinary text in this file, set csv.quote: none"

@Test func oddTablesLoseNothing() {
  let tables = [
    ("name\nAnn\nLee, Bo\nCy", #"[{"name":"Ann"},{"name":"Lee, Bo"},{"name":"Cy"}]"#),
    ("id;price\n1;2,5\n2;3,5", #"[{"id":"1","price":"2,5"},{"id":"2","price":"3,5"}]"#),
    (",a,a,a_2\n0,1,2,3", #"[{"column1":"0","a":"1","a_2":"2","a_2_2":"3"}]"#),
    ("a,b\n1\n2", #"[{"a":"1","b":""},{"a":"2","b":""}]"#),
    ("a,b\n\"x\r\n\"\"y\"\"\",5\" nail", #"[{"a":"x\n\"y\"","b":"5\" nail"}]"#),
    ("a,b\n\"Up\" again,2", #"[{"a":"\"Up\" again","b":"2"}]"#),
    ("Saved:,today,,\na,b,c,d\n1,2,3,4", #"[{"a":"1","b":"2","c":"3","d":"4"}]"#),
    ("a,b", "[]"), ("", "[]"),
    ("a,b\n1,\"cut", "error: bad CSV: the quote opened at line 2 is never closed; " + quoteAdvice),
  ]
  for (text, value) in tables { #expect(read(text.bytes, as: .csv) == value) }
}

@Test func aRowWithTooManyCellsCostsThatRow() throws {
  let document = try Document("a,b\n\"1\n\",2\n3,4,5\n6,7".bytes, format: .csv)
  #expect(document.value.array?.count == 2)
  let fault = "bad CSV: line 4 has 3 cells, but the header has 2; if the line is right, set csv.header or csv.separator"
  #expect(document.faults.map(\.description) == [fault])
}

@Test func aWideHeaderOverShortRowsIsRefused() {
  #expect(read(("sep=,\n" + ("a," * 3000 + "a\n") * 40 + "1\n" * 1000).bytes, as: .csv).hasPrefix("limit: "))
}

@Test func aLongHeaderOverManyRowsIsRefused() {
  #expect(read(("sep=,\n" + "h" * 60_000 + ",b\n" + "1,2\n" * 10_000).bytes, as: .csv).hasPrefix("limit: "))
}

@Test func textThatASpreadsheetWouldRunStaysText() {
  #expect(CSV.line(["=1+1", "+x", "-x", "@x", " =x", "\t=x"]) == "'=1+1,'+x,'-x,'@x,' =x,\"'\t=x\"")
  #expect(CSV.line([-5, "-5.5", .null, true, [1, 2], "a;=b"]) == #"-5,-5.5,,true,"[1,2]","a;=b""#)
  #expect(CSV.line([.null]) == "\"\"")
}

@Test func writtenRowsReadBack() throws {
  var random = SeededRandom(seed: 2)
  for _ in 0..<200 {
    let rows: [[JSON]] = (0..<random.int(1...4)).map { _ in
      (0..<3).map { _ in
        .string("x" + (0..<random.int(0...4)).map { _ in random.pick([",", "\"", "\n", ";", "é", " "]) }.joined())
      }
    }
    let text = ([["a", "b", "c"]] + rows).map(CSV.line).joined(separator: "\n")
    #expect(try Document(text.bytes, format: .csv).value.array?.map { $0.object?.values ?? [] } == rows, "\(text)")
  }
}
