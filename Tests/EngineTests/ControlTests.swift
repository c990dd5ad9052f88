import Configuration
import Control
import Platform
import Store
import Testing

@testable import Engine

struct ControlTests {
  @Test func everyRequestThatReachesTheEngineHasAHandler() {
    for type in controlRequests where type.kind != .subscription {
      #expect(type is any RequestHandler.Type || type is any StateRequest.Type, "\(type.name)")
    }
  }

  @Test func aRefusalSaysWhetherTheRequestOrTheStateIsAtFault() throws {
    let rig = try Rig(more: "inputs: {city: null}").run()
    rig.store.fault.withLock { $0 = .before(.full) }
    // The first change waits in memory for room, and the second is refused at once.
    let waiting = try rig.refusal(of: SetRequest(input: "city", value: "Oslo"))
    #expect(waiting == .unavailable("the disk says no; the request may still take effect once there is room"))
    #expect(try rig.refusal(of: SetRequest(input: "city", value: "Lima")) == .unavailable("the disk says no"))
    #expect(try rig.refusal(of: SetRequest(input: "town", value: 1)) == .badRequest("there is no input 'town'"))
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: .seconds(5)).reply(to: StatusRequest()).get()["inputs"] == ["city": "Oslo"])
  }

  @Test func aLongNameIsMaskedBeforeItIsCut() throws {
    let rig = try Rig(with: #"query: {key: "${MY_TOKEN}"}"#).run()
    let padding = String(repeating: "x", count: 94)
    let refusal = try rig.refusal(of: FetchRequest(feed: padding + "s3cr3t-9f8e7d6c"))
    #expect(refusal == .badRequest("there is no feed '\(padding)***'"))
  }

  @Test func theStatusOfAFeedNamesItsFailingValuesInOrderWithoutSecrets() throws {
    let values = #"forEach: [Mu, Oslo, "${MY_TOKEN}", Atlantis]"#
    let rig = try Rig(with: #"query: {city: "{{ $each }}"}"#, keys: values)
    rig.service.answer { $0.query["city"] == "Oslo" ? .ok([]) : .status(404) }
    let failing = try rig.run(for: .seconds(10)).reply(to: StatusRequest(feed: "a")).get()["failing"]?.array ?? []
    #expect(failing.column("each") == ["Mu", "***", "Atlantis"])
    #expect(failing.column("error").allSatisfy { $0.contains("no luck") })
  }

  @Test func aSinksReportsAreStoredOnceEvenIfTheDiskIsFullMeanwhile() throws {
    let rig = try Rig().run()
    let engine = try #require(rig.engine)
    let stored = Locked(0)
    rig.store.fault.withLock { $0 = .before(.full) }
    let loss = SinkErrorReport(sink: "hook", error: FetchError(.http, "gone"), parent: "7", each: "Oslo")
    for report: any SinkReport in [loss, SinkHealthReport(sink: "hook", isFailing: true, message: "gone")] {
      engine.report(report) { stored.withLock { $0 += 1 } }
      try rig.run(for: .seconds(5))
    }
    #expect(stored.current == 0)
    rig.store.fault.withLock { $0 = nil }
    let records = try rig.run(for: .seconds(5)).take(of: ["errors", "health"])
    #expect(stored.current == 2)
    #expect(
      records.column("stream", "feed", "parent", "each", "data.state", "data.message") == [
        "errors hook 7 Oslo null gone", "health hook null null failing gone",
      ])
  }
}

extension Rig {
  fileprivate func reply(to request: any ControlRequest) throws -> ControlReply {
    let reply = Locked<ControlReply?>(nil)
    try #require(engine).submit(request) { answer in reply.withLock { $0 = answer } }
    try run(for: .seconds(2))
    return try #require(reply.current)
  }

  fileprivate func refusal(of request: any ControlRequest) throws -> Refusal? {
    if case .failure(let refusal) = try reply(to: request) { refusal } else { nil }
  }
}
