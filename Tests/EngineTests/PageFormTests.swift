import Configuration
import Hashing
import Platform
import Testing

/// A worker may hand the engine records, their bytes for the journal, or both. The result must be the same.
@Suite struct PageFormTests {
  private let item: JSON = ["id": 1, "title": "A \"quoted\"\nline", "tags": ["x"], "price": 1.5, "deep": [["a": [:]]]]

  @Test func aRecordsBytesAndDigestAreThoseOfItsMapping() {
    var record = Record(
      Item(kind: "item", id: "1", title: "T", tags: ["x"], data: item.object ?? [:]), feed: "a", plugin: "http",
      fetchedAt: "now", extras: [.init("each", "v")])
    record[extra: .raw] = item
    #expect(#"{"seq":null,"stream":"a","# + record.journalBody.text == record.json.description)
    #expect(record.json.object?.keys == Record.names + ["each", "raw"])
    #expect(Record(journalBody: record.journalBody) == record && record.contentDigest == Digest(of: record.content))
  }

  @Test func aStreamThatIsAddedDuringAFirstPollGetsItsRecords() throws {
    let keys = "forEach: [x], raw: true"
    let stream = "\nstreams: {s: {from: a}}"
    let records = try [Rig(keys: keys), Rig(keys: keys, more: stream)].map { rig in
      rig.service.inTurn(.ok([item], delay: .seconds(10)))
      try rig.run(for: .seconds(1)).edit(Rig.feed(keys: keys) + stream)
      return try rig.run(for: .seconds(10)).take().map(\.description)
    }
    #expect(records[0].count == 1 && records[0] == records[1])
  }

  @Test func aFeedWithACursorStillReportsAChange() throws {
    let rig = try Rig(with: "cursor: {value: .id}")
    rig.service.inTurn(bodies: items(1), [["id": 1, "title": "New"], ["id": 2]])
    #expect(
      try (rig.once() + rig.once()).column("id", "change", "title") == [
        "1 added Item 1", "1 changed New", "2 added null",
      ])
  }
}
