import Platform
import PluginKit
import Reading
import TestSupport
import Testing

private let samples: [(text: String, name: String, options: JSON)] = [
  ("\u{FEFF}Stock\r\n\r\nid,name\r\n" + "1,\"é\r\n\"\"b\"\"\"\r\n\r\n2,x,y\r\n" * 8 + "\r\nTotal,3", "a.csv", [:]),
  ("Title\r" * 9 + "# id;name\r" + "1;a\r# no\r" * 12, "a", ["csv": ["header": 10, "comment": "#", "skipLast": 2]]),
  ("{\"id\":1,\"t\":\"é\"}\r\n\n[2]\nbad\n" * 8, "a.ndjson", [:]),
  (" [" + #"{"id":"a,]\"\\","b":[1,{"c":"}"}]}, 2,"# * 8 + "null]\n", "a.json", ["format": "json"]),
  (nested, "a.json", ["items": ".data.list"]),
  (nested, "a.json", ["items": ".data.list[]"]),
]

private let nested =
  #"{"note":"the format is found from here","data":{"few":[0],"list":["# + #"{"id":"a,]\"\\","b":[1,{"c":"}"}]}, [2],"#
  * 8
  + #"null],"more":{"list":[3]}},"end":[[4]]}"#

private func outcome(_ bytes: Bytes, _ options: JSON, name: String, pieceSize: Int) -> String {
  do {
    let page = try page(bytes, options, name: name, pieceSize: pieceSize)
    return "\(page.items.map { JSON.object($0.fields) }) \(page.errors) \(page.warnings)"
  } catch {
    return "\(error)"
  }
}

@Test(arguments: samples.indices)
func readingInPiecesGivesWhatReadingWholeDoes(sample: Int) {
  let (text, name, options) = samples[sample]
  var random = SeededRandom(seed: sample)
  for round in 0..<300 {
    // The format is found from the first piece, so that is left as it is.
    let bytes = round < 30 ? text.bytes : text.bytes.prefix(40) + random.mutated(Bytes(text.bytes[40...]))
    // A NUL counts as a sign of binary data in the first kilobyte, which these small pieces do not cover.
    if bytes.contains(0) { continue }
    let whole = outcome(bytes, options, name: name, pieceSize: 1 << 18)
    #expect(outcome(bytes, options, name: name, pieceSize: random.int(8...40)) == whole, "\(bytes.text)")
  }
}

@Test func aLargeBodyComesInPagesAndAFaultAtItsEndFailsTheLastOne() throws {
  let lines = (0..<2500).map { "{\"id\":\($0)}" }
  let table = "id\n" + (0..<2500).map { "\($0)\n" }.joined()
  let list = "[" + lines.joined(separator: ",")
  let bodies = [(lines.joined(separator: "\n"), "a"), (list + "]", "a"), (table, "a.csv")]
  for (text, name) in bodies {
    for pieceSize in [512, 1 << 18] {
      let reader = try open(text.bytes, name: name, pieceSize: pieceSize)
      let pages = try (0..<3).map { _ in (ids: try reader.nextPage().items.map(\.id), isLast: reader.isAtEnd) }
      #expect(pages.map(\.ids.count) == [1000, 1000, 500] && pages.map(\.isLast) == [false, false, true])
      #expect(pages.flatMap(\.ids) == (0..<2500).map { "\($0)" })
    }
  }
  for (text, name) in [(list + ",oops]", "a"), (table + "\"open", "a.csv")] {
    let reader = try open(text.bytes, name: name, pieceSize: 512)
    #expect(try (0..<2).map { _ in try reader.nextPage().items.count } == [1000, 1000])
    #expect(throws: FetchError.self) { try reader.nextPage() }
  }
  #expect(throws: FetchError.self) { try open(list.bytes, pieceSize: 512) }
}

/// The fault in the list's last element shows whether it is read in pieces: only then do the earlier ones come out.
@Test(arguments: [
  (#"{"a":LIST}"#, ".a", true), (#"{"a":LIST}"#, ".a[]", true), ("LIST", ".[]", true),
  (#"{"a":[1],"b":{"\u0061":LIST},"c":2}"#, ".b.a", true), (#"{"a":[1],"a":LIST}"#, ".a", true),
  (#"{"a":LIST,"a":[1]}"#, ".a", false), (#"{"a":[1],"b":LIST}"#, ".a", false), (#"{"a":[LIST]}"#, ".a.b", false),
  (#"{"a":LIST,}"#, ".a", false), (#"{"a":LIST"#, ".a", false), (#"{"a":LIST}"#, ".a | reverse", false),
])
func aListIsReadInPiecesOnlyIfItemsNamesThatVeryList(body: String, items: String, isInPieces: Bool) throws {
  let list = "[" + (0..<2500).map { "{\"id\":\($0)}," }.joined() + "oops]"
  let reader = try? open(
    body.bytes.replacing("LIST", by: list), ["items": .string(items)], name: "a.json", pieceSize: 512)
  #expect(try reader?.nextPage().items.map(\.id) == (isInPieces ? (0..<1000).map { "\($0)" } : nil))
}

@Test func aListUnderItemsReadsAsItDoesWholeAtTheLimitOfDepthAndWithOneElement() {
  let filler = #"{"id":1},"# * 20
  let cases: [(body: String, items: JSON)] =
    (252...256).map { (#"{"a":{"b":[\#(filler)\#("[" * $0)\#("]" * $0)]}}"#, ".a.b") }
    + [".a", ".a[]"].map { (#"{"a":[[\#(filler)2]]}"#, $0) }
  for (body, items) in cases {
    let results = [16, 1 << 18].map { outcome(body.bytes, ["items": items], name: "a.json", pieceSize: $0) }
    #expect(results[0] == results[1])
  }
}

@Test func aPageOfLargeItemsIsSmall() throws {
  let reader = try open(("{\"a\":\"\("x" * 300_000)\"}\n" * 10).bytes, name: "a.ndjson")
  #expect(try reader.nextPage().items.count == 4 && !reader.isAtEnd)
}

@Test func aLargeBodyInAnotherCharacterSetOrCompressedReadsTheSame() throws {
  let text = "id,name\n" + "1,a\n" * 50 + "2,\u{E9}\n"
  for bytes in [text.rawBytes, ("\u{FEFF}" + text).utf16LittleEndian, gzipped(text.bytes)] {
    #expect(try page(bytes, name: "a.csv", pieceSize: 32).items.last?.data == ["id": "2", "name": "é"])
  }
}
