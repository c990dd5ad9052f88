import Platform
import PluginKit
import Testing

@testable import Engine

/// A reply of many items is read in pieces, but counts as one page of the service.
@Suite struct ServiceLargeReplyTests {
  private static let padding = JSON.string(String(repeating: "x", count: 500))

  /// About 520 bytes for each item.
  private static func list(_ ids: Range<Int>, padding: JSON = padding) -> JSON {
    .array(ids.map { ["id": JSON($0), "note": padding] })
  }

  @Test func theOffsetAndTheCursorCountEveryPiece() throws {
    let rig = try Rig(
      with: #"paginate: {param: skip, offset: 0}, cursor: {value: .id}, query: {since: "{{ $cursor }}"}"#)
    rig.service.inTurn(bodies: Self.list(0..<2100), Self.list(2100..<2101), [])
    #expect(try rig.polls(2).count == 2101)
    #expect(rig.service.requests.map(\.query.encoded) == ["skip=0", "skip=2100", "skip=2101", "since=2100&skip=0"])
  }

  @Test func aChangeInTheLastPieceIsSeenAndARemovalIsReportedAtOnce() throws {
    let rig = try Rig(keys: "emit: [added, removed]")
    rig.service.inTurn(bodies: Self.list(0..<2100), Self.list(0..<2100), Self.list(0..<2099))
    #expect(try rig.polls(2).count == 2100)
    #expect(try rig.once().column("id", "change") == ["2099 removed"])
  }

  @Test func feedsThatAreHalfReadDoNotBlockTheCallsThatTheyWaitFor() {
    var queue = LargeReplyQueue()
    var handedOver: [String] = []
    for feed in ["a", "b", "c", "call"] {
      queue.add(LargeReplyQueue.Claim(size: 20 << 20, feed: feed, lastsForAllPages: feed != "call")) {
        handedOver.append(feed)
        return true
      }
      queue.handOver()
    }
    #expect(handedOver == ["a", "b", "call"])
  }

  @Test func theRoomOfALargeReplyIsGivenBackAfterItsLastPage() throws {
    let feeds = ["a", "b", "c"].map { #"\#($0): {plugin: http, with: {url: "$URL/a"}}"# }.joined(separator: ", ")
    let rig = try Rig(
      """
      feeds: {\(feeds)}
      streams:
        s:
          merge: [a, b, c]
          steps: [{filter: .data.id == 0}, {flatMap: {plugin: http, with: {url: "$URL/call"}}}]
      """)
    let long = JSON.string(String(repeating: "x", count: 1 << 20))
    rig.service.answer { .ok(Self.list($0.path == "/call" ? 7..<8 : 0..<3, padding: long)) }
    #expect(try rig.once().column("id") == ["7", "7", "7"])
  }
}
