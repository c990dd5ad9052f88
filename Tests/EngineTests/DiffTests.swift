import Configuration
import TestSupport
import Testing

struct DiffTests {
  private func diff(_ old: JSONObject, _ new: JSONObject) -> JSON {
    func record(_ data: JSONObject) -> Record {
      Record(Item(kind: "item", id: "1", data: data), feed: "a", plugin: nil, fetchedAt: "")
    }
    return record(new).diff(from: record(old))
  }

  private func changedLines(_ old: [String], _ new: [String]) -> [String] {
    let entries = diff(["text": .string(old.joined(separator: "\n"))], ["text": .string(new.joined(separator: "\n"))])
    return entries[0]["lines"].array?.compactMap(\.string) ?? []
  }

  @Test func onlyAChangedRecordHasADiffAndNoPreviousUnlessAskedFor() throws {
    let rig = try Rig(with: "fields: {data: {n: .n}}", keys: "diff: true")
    rig.service.inTurn(bodies: [["id": 1, "n": 1]], [["id": 1, "n": 2, "title": "Two"]])
    #expect(try rig.once()[0].object?["diff"] == nil)
    let changed = try rig.once()[0]
    let expected: JSON = [["path": "title", "from": .null, "to": "Two"], ["path": "data.n", "from": 1, "to": 2]]
    #expect(changed["diff"] == expected && changed.object?["previous"] == nil)
  }

  @Test func aListIsOneLeafAndAnAbsentMemberIsNull() {
    let entries = diff(
      ["list": [1, 2], "gone": ["a": 1], "blank": .null, "kind": ["a": 1], "line": "a\n"],
      ["list": [1, 3], "kind": 5, "line": "b\n", "empty": [:]])
    let expected: JSON = [
      ["path": "data.list", "from": [1, 2], "to": [1, 3]], ["path": "data.kind", "from": ["a": 1], "to": 5],
      ["path": "data.line", "from": "a\n", "to": "b\n"], ["path": "data.empty", "from": .null, "to": [:]],
      ["path": "data.gone.a", "from": 1, "to": .null],
    ]
    #expect(entries == expected)
  }

  @Test func tooManyLeavesAreShownAsTheirField() {
    let many = JSONObject((0...10_000).map { (number: Int) in ("k\(number)", JSON(number)) })
    #expect(diff([:], many).array?.column("path") == ["data"])
  }

  @Test func linesThatLeftComeBeforeThoseThatTookTheirPlace() {
    #expect(changedLines(["a", "x", "b", "x", "c"], ["A", "x", "b", "c", "d"]) == ["-a", "+A", "-x", "+d"])
  }

  @Test(arguments: 0..<200) func theLinesAreAShortestListOfChanges(seed: Int) {
    var random = SeededRandom(seed: seed)
    func lines() -> [String] { (0..<random.int(2...25)).map { _ in random.pick(["a", "b", "c", "d", "e"]) } }
    let old = lines()
    let new = lines()
    let changes = changedLines(old, new)
    #expect(changes.count == new.difference(from: old).count)
    let left = changes.filter { $0.hasPrefix("-") }.map { String($0.dropFirst()) }
    let came = changes.filter { $0.hasPrefix("+") }.map { String($0.dropFirst()) }
    #expect((old + came).sorted() == (new + left).sorted())
  }

  @Test func aLongTextKeepsAnExactListUnlessItIsShuffled() {
    let old = (0..<20_000).map { "line \($0)" }
    let edited = old.enumerated().map { $0.offset.isMultiple(of: 4) ? "new \($0.offset)" : $0.element }
    #expect(changedLines(old, edited).count == 10_000)
    let short = Array(old.prefix(2000))
    #expect(changedLines(["top"] + short, ["top"] + short.reversed()).count == 4000)
  }
}
