import Foundation
import SchedulerKit
import Testing

@Suite struct RecordTests {
  private struct Story: Decodable, Equatable {
    enum Mood: String, Decodable { case calm, wild }
    struct Vote: Decodable, Equatable { let weight: UInt8 }

    var id: UInt64
    var ratio: Float
    var mood: Mood
    var link: URL?
    var seen: Date?
    var votes: [Vote?]
    var flags: [String: Bool]
  }

  private static let valid = #"""
    {"id": 18446744073709551615, "ratio": 0.5, "mood": "wild", "link": "https://example.com/a?b=1",
     "seen": "2026-03-01T00:00:00Z", "votes": [{"weight": 3.0}, null], "flags": {"new": true}}
    """#

  private func record(changing key: String = "other", to value: JSON? = .none) throws -> Record {
    var data = try JSON(parsing: Self.valid).object ?? [:]
    data[key] = value
    return Record(json: ["data": .object(data)])
  }

  @Test func dataIsDecodedWithEveryDigitAndWithAddressesAndDates() throws {
    let story = Story(
      id: .max, ratio: 0.5, mood: .wild, link: URL(string: "https://example.com/a?b=1"),
      seen: Date(timeIntervalSince1970: 1_772_323_200), votes: [Story.Vote(weight: 3), nil], flags: ["new": true])
    #expect(try record().data(as: Story.self) == story)
  }

  @Test func anErrorOfDecodingNamesTheKey() throws {
    let cases: [(String, JSON?, String)] = [
      ("ratio", .none, ".data: there is no key"), ("ratio", .some(.null), ".data.ratio: expected Float"),
      ("votes", [["weight": 1], ["weight": 300]], ".data.votes[1].weight: expected UInt8, found 300"),
      ("id", 1.5, ".data.id: expected UInt64, found 1.5"), ("flags", [1], ".data.flags: expected a mapping"),
    ]
    for (key, value, message) in cases {
      let error = #expect(throws: DecodingError.self) { try record(changing: key, to: value).data(as: Story.self) }
      #expect(String(describing: error).contains(message))
    }
  }

  @Test func eachKeyHasATypedProperty() {
    let record = Record(json: [
      "seq": 4, "change": "changed", "fetchedAt": "1970-01-01T00:00:01.250Z", "publishedAt": .null, "tags": ["a"],
      "previous": ["title": "Old"],
    ])
    #expect(record.seq == 4 && record.change == .changed && record.tags == ["a"])
    #expect(record.fetchedAt == Instant(unixMilliseconds: 1250))
    #expect(record.publishedAt == nil && record.title == nil && record.previous?.title == "Old")
  }
}
