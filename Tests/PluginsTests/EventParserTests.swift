import Platform
import TestSupport
import Testing

@testable import SSEPlugin

private let stream = Bytes(
  "\u{FEFF}id: 1\rdata:a\r\ndata\n: note\ndata:  b\r\n\r\nevent: x\n\nretry: 5s\nretry: 70\nid: a\0\nevent: y\ndata: é\n\nid\n\ndata: cut"
    .utf8)

private func events(of bytes: Bytes, limit: Int = 100, random: inout SeededRandom) -> [EventParser.Event] {
  var parser = EventParser(limit: limit)
  var events: [EventParser.Event] = []
  var rest = bytes[...]
  while !rest.isEmpty {
    let piece = rest.prefix(random.int(1...9))
    events += parser.events(adding: Bytes(piece))
    rest = rest.dropFirst(piece.count)
  }
  return events
}

@Test func eventsFollowTheStandardWhereverTheStreamIsCut() {
  let expected = [
    EventParser.Event(id: "1", data: Bytes("a\n\n b".utf8)), EventParser.Event(type: "y", data: Bytes("é".utf8)),
    EventParser.Event(id: ""),
  ]
  var random = SeededRandom(seed: 1)
  for _ in 0..<100 { #expect(events(of: stream, random: &random) == expected) }
  var parser = EventParser(limit: 100)
  _ = parser.events(adding: stream)
  #expect(parser.retry == 70)
}

@Test func anEventPastTheLimitCostsOnlyItself() {
  var random = SeededRandom(seed: 2)
  let long = "data: " + String(repeating: "x", count: 99) + "\n"
  let found = events(
    of: Bytes("\(long)id: 1\n\ndata: 12345\ndata: 67890\n\ndata: ok\n\n".utf8), limit: 10, random: &random)
  #expect(found.map(\.isTooLong) == [true, true, false])
  #expect(found.map(\.data.text) == ["", "", "ok"] && found[0].id == "1")
}

@Test func garbageGivesTheSameEventsInPiecesAsWhole() {
  var random = SeededRandom(seed: 3)
  for _ in 0..<500 {
    let garbage = random.mutated(stream)
    var parser = EventParser(limit: 8)
    #expect(events(of: garbage, limit: 8, random: &random) == parser.events(adding: garbage))
  }
}
