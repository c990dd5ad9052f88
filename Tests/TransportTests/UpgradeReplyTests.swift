import Platform
import PluginKit
import TestSupport
import Testing

@testable import Transport

private let switching = Bytes("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n\r\nrest".utf8)

private func read(_ pieces: [Bytes]) throws(FetchError) -> HTTPReply? {
  var reader = UpgradeReply(to: Exchange("http://127.0.0.1/"))
  for piece in pieces {
    if let reply = try reader.add(piece) { return reply }
  }
  return nil
}

@Test func whatFollowsA101IsKeptAsItCame() throws {
  let reply = try #require(try read([Bytes(switching[..<20]), Bytes(switching[20...])]))
  #expect(reply.status == 101 && reply.headers["upgrade"] == "websocket" && reply.body.text == "\r\nrest")
}

@Test func aRefusedUpgradeWaitsForItsBody() throws {
  let start = Bytes("HTTP/1.1 403\nContent-Length: 4\n\nno".utf8)
  #expect(try read([start])?.status == nil)
  #expect(try read([start, Bytes("pe, and more".utf8)])?.body.text == "nope")
}

@Test func garbageInPlaceOfAnUpgradeEndsInAReplyOrAnError() {
  var random = SeededRandom(seed: 1)
  for _ in 0..<1000 {
    let outcome = Result { try read([random.mutated(switching), []]) }
    if case .success(nil) = outcome { Issue.record("it still waits after the end of the connection") }
  }
  #expect(throws: FetchError.self) { try read(Array(repeating: Bytes(repeating: 0x41, count: 100_000), count: 3)) }
}
