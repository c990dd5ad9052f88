import Configuration
import Control
import Delivery
import Engine
import Platform
import Store

extension HistoryRequest: StateRequestHandler {
  private static let mostRecordsInReply = 1000

  func perform(on state: StoredState) throws(Refusal) -> JSONObject {
    let history = try history(in: state)
    return try Refusal.ifStoreFails {
      let page = try last.map { try history.lastPage(of: min($0, Self.mostRecordsInReply)) } ?? history.firstPage()
      var reply: JSONObject = ["head": JSON(history.head), "records": .array(try page.entries.map { try $0.record() })]
      reply[last == nil ? "after" : "before"] = JSON(page.next)
      reply["warning"] = history.warning.map { .string(state.secrets.masked($0)) }
      return reply
    }
  }

  func history(in state: StoredState) throws(Refusal) -> History {
    var streams = try streams(in: state)
    // The records from before a rename are stored under the old name.
    if let present = streams {
      let formerNames = try Refusal.ifStoreFails { try FormerNames(of: state.configuration, in: state.store) }
      streams = present.union(formerNames.names(before: present))
    }
    return try History(self, of: streams, in: state.store, now: .now)
  }

  /// The names that `from` comes to. Nil is all.
  private func streams(in state: StoredState) throws(Refusal) -> Set<String>? {
    let configuration = state.configuration
    let readable = sink.map { sink in configuration.sinks.first { $0.name == sink }?.from ?? [] }
    guard let from else { return readable.map { Set($0) } }
    let names = readable ?? configuration.sourceNames
    let known = Set(names)
    var streams: Set<String> = []
    for pattern in from {
      let matches = known.contains(pattern) ? [pattern] : names.filter(Glob(pattern).matches)
      if matches.isEmpty, try !mayRead(formerName: pattern, in: state) {
        guard let sink else { throw .unknown("feed, stream or input", pattern, among: names, secrets: state.secrets) }
        let name = Refusal.quoted(pattern, secrets: state.secrets)
        throw .badRequest("from: the sink \(sink) does not read \(name)" + hint(for: pattern, among: names))
      }
      streams.formUnion(matches.isEmpty ? [pattern] : matches)
    }
    return streams
  }

  /// The records of a name that has left the file stay until they are trimmed, but no sink serves them.
  private func mayRead(formerName name: String, in state: StoredState) throws(Refusal) -> Bool {
    guard sink == nil else { return false }
    return try Refusal.ifStoreFails { try !state.store.last(1, of: [name], through: state.store.head()).isEmpty }
  }
}

extension Configuration {
  /// Every name that a sink could read.
  var sourceNames: [String] {
    let declared = [feeds.map(\.name), skippedFeeds, streams.map(\.name), inputs.map(\.name)]
    return declared.flatMap { $0 } + [BuiltInStream.errors, BuiltInStream.health]
  }
}
