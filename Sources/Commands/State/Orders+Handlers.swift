import Configuration
import Control
import Delivery
import Engine
import Platform
import Store

// An order is a request that changes what feeds or sinks do. Its handler only stores it, and `OrderWatcher` then has
// the running program look at it.

extension PauseRequest: StateRequestHandler {}
extension ResumeRequest: StateRequestHandler {}

extension PausingRequest {
  func perform(on state: StoredState) throws(Refusal) -> JSONObject {
    switch (feed, sink) {
    case (let name?, nil):
      let feed = try state.configuration.requestedFeed(name, secrets: state.secrets)
      try refuseToOverrule(isPausedInFile: feed.isPaused, "the feed '\(name)'")
      try Refusal.ifStoreFails { try StoredFeeds.setPaused(Self.pauses, feed: feed, in: state.store) }
      return ["feed": .string(name), "paused": .bool(Self.pauses)]
    case (nil, let name?):
      let sink = try state.writingSink(name)
      try refuseToOverrule(isPausedInFile: sink.isPaused, "the sink '\(name)'")
      try Refusal.ifStoreFails { try StoredSinks.setPaused(Self.pauses, sink: sink, in: state.store) }
      return ["sink": .string(name), "paused": .bool(Self.pauses)]
    default:
      throw .badRequest("\(Self.name) needs either feed or sink")
    }
  }

  private func refuseToOverrule(isPausedInFile: Bool, _ subject: String) throws(Refusal) {
    guard isPausedInFile, !Self.pauses else { return }
    throw .badRequest("\(subject) has `paused: true` in the configuration; remove that to resume it")
  }
}

extension ResendRequest: StateRequestHandler {
  func perform(on state: StoredState) throws(Refusal) -> JSONObject {
    let definition = try state.writingSink(sink)
    guard [after != nil, since != nil, failed == true].count(where: { $0 }) == 1 else {
      throw .badRequest("resend needs exactly one of after, since and failed")
    }
    return try Refusal.ifStoreFails {
      let store = state.store
      let start = try since.map { try store.seq(before: Instant(since: $0, now: .now)) } ?? after
      if let start, case let head = try store.head(), start > head {
        throw Refusal.badRequest("seq \(start) is past the newest record, \(head)")
      }
      let order = start.map(StoredSinks.Resend.after) ?? .failed
      let reader = try FormerNames(of: state.configuration, in: store).applied(to: definition)
      let count = try StoredSinks.resend(order, to: reader, in: store, node: state.node, now: .now)
      var reply: JSONObject = ["sink": .string(sink), "records": JSON(count)]
      if let start, case let trimmed = try store.trimmedThrough(), start < trimmed {
        reply["trimmedThrough"] = JSON(trimmed)
      }
      return reply
    }
  }
}

extension StoredState {
  /// The sink that a request names. It must have a place of its own in the journal, which a server has not.
  fileprivate func writingSink(_ name: String) throws(Refusal) -> SinkDefinition {
    guard let sink = configuration.sinks.first(where: { $0.name == name }) else {
      throw .unknown("sink", name, among: configuration.sinks.map(\.name), secrets: secrets)
    }
    guard let type = sink.plugin?.declaration, !(type is any ServerPlugin.Type) else {
      throw .badRequest("the sink '\(name)' serves clients, each of which chooses for itself what it reads and when")
    }
    return sink
  }
}
