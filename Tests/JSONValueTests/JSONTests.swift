import Hashing
import JSONValue
import TestSupport
import Testing

@Suite struct JSONTests {
  @Test(arguments: [
    "9007199254740993", "18446744073709551617", "-9223372036854775808", "1.10", "1e1000", "-0",
    #"{"b":1,"a":[true,false,null,{}],"":"é\n\u0001\"\\"}"#,
  ])
  func textComesBackAsItWasRead(text: String) throws {
    #expect(try JSON(parsing: text).description == text)
  }

  @Test(arguments: ["", "[1,]", "{\"a\"}", "01", "1.", "-", "tru", "\"a", "\"\\x\"", "\"\\u12\"", "[] []", "{1:2}"])
  func brokenTextIsRefused(text: String) {
    #expect(throws: JSONError.self) { try JSON(parsing: text) }
  }

  @Test func anErrorNamesItsPlace() {
    let error = #expect(throws: JSONError.self) { try JSON(parsing: "[\n  1 2]") }
    #expect(error?.description == "expected ',' or ']', found '2' at line 2, column 5")
  }

  @Test func badUTF8AndLoneSurrogatesAreReplaced() throws {
    #expect(try JSON(parsing: [0x22, 0xFF, 0x22]) == "\u{FFFD}")
    #expect(try JSON(parsing: #""\ud83d\u0041\ud83d\ude00\ude00""#) == "\u{FFFD}A😀\u{FFFD}")
  }

  @Test func depthIsLimited() {
    let error = #expect(throws: JSONError.self) {
      try JSON(parsing: String(repeating: "[", count: 100_000), maxDepth: 50)
    }
    #expect(error?.isTooDeep == true)
  }

  @Test(arguments: [3, 100]) func keysCompareByBytesAndTheLastValueWins(size: Int) {
    var object = JSONObject((0..<size).map { ("k\($0)", JSON($0)) })
    object["é"] = 1
    object["e\u{301}"] = 2
    object["k1"] = "again"
    object["k0"] = nil
    #expect(object.count == size + 1)
    #expect([object["é"], object["e\u{301}"], object["k0"], object[0].value] == [1, 2, nil, "again"])
  }

  @Test func longIntegersCompareExactly() throws {
    let text =
      "[-18446744073709551617,-18446744073709551616,1.5,9007199254740992,9007199254740993,18446744073709551617]"
    let numbers = try #require(JSON(parsing: text).array).compactMap(\.number)
    #expect(zip(numbers, numbers.dropFirst()).allSatisfy { $0 < $1 && $0 != $1 })
  }

  /// Text is searched in blocks, so each character is tried at every place in and between them.
  @Test(arguments: [("\"", #"\""#), ("\\", #"\\"#), ("\n", #"\n"#), ("\u{1F}", #"\u001f"#), ("é", "é"), (" ", " ")])
  func aCharacterIsWrittenAndReadAtAnyPlace(character: String, spelling: String) throws {
    for (before, after) in (0...34).flatMap({ before in (0...34).map { (before, $0) } }) {
      func padded(_ middle: String) -> String {
        String(repeating: "x", count: before) + middle + String(repeating: "y", count: after)
      }
      let text = #"{"a":"\#(padded(spelling))"}"#
      try #require(JSON.object(["a": .string(padded(character))]).description == text)
      try #require(JSON(parsing: text)["a"].string == padded(character))
      let broken = Array(#"{"a":"\#(padded("?"))"}"#.utf8).map { $0 == UInt8(ascii: "?") ? 0xFF : $0 }
      try #require(JSON(parsing: broken).serialized == Array(#"{"a":"\#(padded("\u{FFFD}"))"}"#.utf8))
    }
  }

  @Test func randomTextSurvivesWritingAndReading() throws {
    var random = SeededRandom(seed: 1)
    for _ in 0..<500 {
      let pieces = (0..<random.int(0...30)).map { _ in
        random.pick(["a", "#", "]", " ", "\"", "\\", "\0", "\n", "ñ", "😀"])
      }
      let value = JSON.string(pieces.joined())
      #expect(!value.serialized.contains { $0 < 0x20 })
      #expect(try JSON(parsing: value.serialized) == value)
    }
  }

  @Test func whatOverflowsAndWhatRemainsInAWriterMakeTheWholeText() throws {
    var random = SeededRandom(seed: 9)
    let packed = try JSON(parsing: #"{"a":[1,"é\n"]}"#)
    let long = JSON.string(String(repeating: "a \"long\" text ", count: 40))
    let value = JSON.array((0..<20_000).map { random.pick([JSON($0), "tab\t", .null, packed, long, ["k": 1.5]]) })
    var pieces: [[UInt8]] = []
    var writer = JSONWriter(overflow: { pieces.append(Array($0)) })
    writer.write(value)
    let overflowed = Array(pieces.joined())
    let (count, rest) = (writer.overflowCount, writer.bytes)
    let isWhole = overflowed + rest == value.serialized
    #expect(isWhole)
    #expect(count == overflowed.count)
    #expect(pieces.count > 1)
  }

  @Test func equalValuesAndOnlyThoseShareADigest() throws {
    #expect(Digest(of: try JSON(parsing: #"{"a":1.0,"b":[2.50]}"#)) == Digest(of: ["b": [2.5], "a": 1] as JSON))
    let values: [JSON] = [
      .null, false, 0, "", [], [:], [.null], [[]], [1, 2], [2, 1], ["a": 1, "b": 2], ["a": 2, "b": 1],
    ]
    #expect(Set(values.map { Digest(of: $0) }).count == values.count)
  }

  @Test func checksumsAreThePublishedOnes() {
    #expect(Checksum.md5.hex(of: Array("abc".utf8)) == "900150983cd24fb0d6963f7d28e17f72")
    #expect(Checksum.sha256.hex(of: [])?.hasPrefix("e3b0c44298fc1c14") == true)
  }
}
