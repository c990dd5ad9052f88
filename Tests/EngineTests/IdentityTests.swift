import Configuration
import Engine
import Platform
import Testing

/// Which items count as the same, and which as different.
@Suite struct IdentityTests {
  private let bothKeys = #"headers: {X-One: "${MY_TOKEN}", X-Two: "${OTHER_TOKEN}"}"#
  private let first: JSON = ["id": .string("key-" + Rig.secret), "title": "First"]
  private let second: JSON = ["id": .string("key-" + Rig.otherSecret), "title": "Second"]

  @Test func idsThatDifferOnlyInASecretStayTwoItemsInAnyOrder() throws {
    let rig = try Rig(with: bothKeys, keys: "emit: [added, changed, removed]")
    rig.service.inTurn(bodies: [first, second], [second, first], [second])
    let records = try rig.once()
    #expect(records.column("title") == ["First", "Second"])
    #expect(records[0]["id"] == "key-***" && records[1]["id"].string?.hasPrefix("key-***#") == true)
    #expect(try (rig.once() + rig.once()).column("title", "change") == ["First removed"])
  }

  @Test func suchIDsStayTwoItemsWhenTheyComeInDifferentPolls() throws {
    let rig = try Rig(with: bothKeys)
    rig.service.inTurn(bodies: [first], [second], [first, second])
    #expect(try (rig.once() + rig.once() + rig.once()).column("title", "change") == ["First added", "Second added"])
  }

  @Test func anItemWhoseIDHoldsTheKeyIsNotNewWhenTheKeyIsReplaced() throws {
    let rig = try Rig(with: #"query: {api_key: "${MY_TOKEN}"}"#)
    rig.service.answer { .ok([["id": .string("/1?api_key=" + ($0.query["api_key"] ?? ""))]]) }
    #expect(try rig.run().take().column("id") == ["/1?api_key=***"])
    try rig.edit(Rig.feed(with: #"query: {api_key: "${OTHER_TOKEN}"}"#))
    #expect(try rig.take() == [] && rig.times().count == 2)
  }

  @Test func aCallKeepsSuchIDsApartToo() throws {
    let call = #"{plugin: http, with: {url: "$URL/a", \#(bothKeys)}}"#
    let rig = try Rig("inputs: {q: 1}\nstreams: {s: {from: q, steps: [{flatMap: \(call)}]}}")
    rig.service.inTurn(bodies: [first, second, first])
    #expect(try rig.once().column("title") == ["First", "Second"])
  }

  /// The first release masked every value whose name ends in `key`, as `api_key` is still masked.
  @Test(arguments: ["emit: [added, changed, removed]", "emit: snapshot"])
  func whatWasStoredMaskedIsNotEmittedAgainOnceItIsNoLongerMasked(keys: String) throws {
    let rig = try Rig(with: "query: {api_key: PLATFORM}", keys: keys)
    rig.service.inTurn(bodies: [["id": "PLATFORM-7"], ["id": 8, "title": "About PLATFORM"]])
    #expect(try JSON.array(rig.once()).serialized.text.contains("***-7"))
    try rig.edit(Rig.feed(with: "query: {projectKey: PLATFORM}", keys: keys))
    #expect(try rig.once() == [])
    rig.service.inTurn(bodies: [["id": 8, "title": "About PLATFORM"], ["id": "PLATFORM-7", "title": "New"]])
    #expect(try JSON.array(rig.once()).serialized.text.contains("PLATFORM-7"))
  }

  @Test func differentItemsWithOneIDAreLoggedOnceButRepeatedOnesAreNot() throws {
    let rig = try Rig(every: "1m")
    let list: [JSON] = [["id": "same"], ["id": "same"], ["id": "sku", "size": "S"], ["id": "sku", "size": "M"]]
    rig.service.inTurn(bodies: .array(list), .array(list + [["id": "new"]]))
    #expect(try rig.run(for: .seconds(60)).take().column("id", "data.size") == ["same null", "sku S", "new null"])
    #expect(rig.logged.current.map { $0.contains("different items have the id 'sku'") } == [true])
  }
}
