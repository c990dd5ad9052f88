import Platform
import TestSupport
import Testing

@testable import WebSocketPlugin

/// "Hel", a ping, and "lo".
private let fragmented: Bytes = [0x01, 0x03, 0x48, 0x65, 0x6C, 0x89, 0x00, 0x80, 0x02, 0x6C, 0x6F]

@Test func fragmentsAreJoinedAroundAPingThatIsAnswered() throws {
  let frames = try WebSocketFrames(messageLimit: 5)
  #expect(fragmented.flatMap { frames.messages(adding: [$0]) }.map { $0?.text } == ["Hello"])
  #expect(frames.takeOutput().starts(with: [0x8A, 0x80]) && frames.ending == nil)
}

@Test(
  arguments: [
    ([0x88, 0x04, 0x0F, 0xA1, 0x6E, 0x6F], .closed(code: 4001, reason: "no")),
    ([0x88, 0x00], .closed(code: 1005, reason: "")),
    ([0x82, 0x7F, 0, 0, 0, 1, 0, 0, 0, 0, 0], .tooLong), ([0x81, 0x01, 0xFF], .broken), ([0xC1, 0x01, 0x41], .broken),
  ] as [(Bytes, WebSocketFrames.Ending)])
func theEndOfAWebSocketSaysWhy(bytes: Bytes, ending: WebSocketFrames.Ending) throws {
  let frames = try WebSocketFrames(messageLimit: 100)
  #expect(frames.messages(adding: fragmented + bytes + fragmented).map { $0?.text } == ["Hello"])
  #expect(frames.ending == ending)
}

@Test func aMessagePastTheLimitCostsOnlyItself() throws {
  let frames = try WebSocketFrames(messageLimit: 4)
  let texts: [String?] = frames.messages(adding: fragmented + [0x81, 0x01, 0x41]).map { $0?.text }
  #expect(texts == [nil, "A"] && frames.ending == nil)
}

@Test func garbageGivesNoMessagePastTheLimit() throws {
  var random = SeededRandom(seed: 1)
  for _ in 0..<1000 {
    let frames = try WebSocketFrames(messageLimit: 4)
    #expect(frames.messages(adding: random.mutated(fragmented + fragmented)).allSatisfy { ($0?.count ?? 0) <= 4 })
    _ = frames.takeOutput()
  }
}
