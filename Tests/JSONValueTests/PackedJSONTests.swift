import Hashing
import JSONValue
import TestSupport
import Testing

/// A packed mapping must not be told from one that was built value by value.
struct PackedJSONTests {
  private static let scalars = [
    "null", "true", "false", "0", "-0", "-17", "1.50", "1e3", "9223372036854775807", "18446744073709551617", "NaN",
    #""""#, #""plain text that is longer than a small string""#, #""é🙂""#, #""\u00e9\/""#, #""a\nb\"c\\""#,
    #""é\t\r, and then more than sixteen bytes\\""#, #""\n\b""#, #""\ud83d""#, "\"raw\ttab\"",
  ]
  private static let keys = ["", "a", "b", "ab", "ba", "é", #"\u0061"#, #"\n"#, "a rather long key, and its end"]

  private func text(depth: Int, using random: inout SeededRandom) -> String {
    let space = random.pick(["", "", " ", "\n  "])
    let count = random.chance(0.02) ? 140 : random.int(0...4)
    let inner = count > 4 ? 0 : depth - 1
    switch depth == 0 ? 0 : random.int(0...3) {
    case 0: return space + random.pick(Self.scalars) + space
    case 1:
      return "[" + (0..<count).map { _ in text(depth: inner, using: &random) }.joined(separator: ",") + space + "]"
    default:
      let members = (0..<count).map { index in
        let key = random.chance(0.5) ? random.pick(Self.keys) : "k\(index)"
        return "\(space)\"\(key)\"\(space):\(text(depth: inner, using: &random))"
      }
      return "{" + members.joined(separator: ",") + space + "}"
    }
  }

  private func read(_ bytes: [UInt8], packs: Bool, maxDepth: Int = 4) -> Result<JSON, JSONError> {
    bytes.withUnsafeBytes { bytes in
      Result { () throws(JSONError) in try JSON(parsing: bytes, maxDepth: maxDepth, packs: packs) }
    }
  }

  private func text(ofMembers object: JSONObject, from start: Int) -> [UInt8] {
    var writer = JSONWriter()
    writer.write(membersOf: object, from: start)
    return writer.bytes
  }

  private func expectSame(_ packed: JSON, _ built: JSON) {
    #expect(packed.serialized == built.serialized && Digest(of: packed) == Digest(of: built))
    for (one, other) in zip(packed.array ?? [], built.array ?? []) { expectSame(one, other) }
    guard var members = packed.object, var expected = built.object else { return }
    #expect(members.keys == expected.keys && members["absent"] == nil)
    for (place, key) in expected.keys.enumerated() {
      #expect(members.place(of: key) == place && members[place].value == expected[place].value)
      expectSame(packed[key], built[key])
    }
    for start in [0, expected.count / 2, expected.count] {
      #expect(text(ofMembers: members, from: start) == text(ofMembers: expected, from: start))
    }
    for key in ["a", "new"] {
      members[key] = key == "a" ? nil : 1
      expected[key] = key == "a" ? nil : 1
    }
    #expect(JSON.object(members).serialized == JSON.object(expected).serialized)
  }

  @Test func bothReadingsGiveTheSameValuesBytesHashesAndErrors() {
    var random = SeededRandom(seed: 1)
    var packedCount = 0
    for _ in 0..<3000 {
      var bytes = Array(text(depth: random.int(1...5), using: &random).utf8)
      if random.chance(0.3) {
        bytes[random.int(0...bytes.count - 1)] = random.pick(Array(#"{}[]",:\ 0"#.utf8) + [0xFF])
      }
      let packed = read(bytes, packs: true)
      let built = read(bytes, packs: false)
      #expect(packed == built, "\(String(decoding: bytes, as: UTF8.self))")
      guard let packed = try? packed.get(), let built = try? built.get() else { continue }
      if packed.object?.withPacked({ _ in }) != nil { packedCount += 1 }
      expectSame(packed, built)
    }
    #expect(packedCount > 300)
  }

  @Test(arguments: [65_526, 65_527, 65_528]) func aMappingAtTheLimitOfItsSizeIsWhole(length: Int) throws {
    let text = #"{"a":""# + String(repeating: "x", count: length) + #""}"#
    #expect(try JSON(parsing: text).description == text)
  }

  @Test func theItemsOfAListThatIsTooLargeToPackArePackedEach() throws {
    let items = (0..<1000).map { #"{"id":\#($0),"tags":["a"]}"# }.joined(separator: ",")
    let list = try #require(try JSON(parsing: #"{"data":{"items":[\#(items)]}}"#)["data"]["items"].array)
    #expect(list.map(\.["id"].int) == Array(0..<1000))
    #expect(list.count { $0.object?.withPacked { _ in } != nil } >= 999)
  }
}
