import Configuration
import Platform
import Store

// What `check` and `check --state` say about sinks.
extension StoredSinks {
  /// The unwritten records that starting with this configuration would drop.
  package static func effects(of configuration: Configuration, on store: any Store, node: String?, now: Instant)
    throws(StoreError) -> [EditEffect]
  {
    let storedNames = try StoredSinkNames(of: configuration.sinks, in: store)
    let sinks = try FormerNames(of: configuration, in: store).applied(to: configuration).sinks
    let writers = sinks.filter { $0.writerType != nil }
    let byStoredName = Dictionary(writers.map { (storedNames[$0.name], $0) }) { $1 }
    let known = try store.knownSinks()
    var cursors: [String: [Cursor.Stored]] = [:]
    for name in known.keys { cursors[name] = try store.cursors(of: name).map(\.cursor) }
    // Nodes leave the cursors of removed sinks to expire. Those stopped being renewed while others went on.
    let lastRenewal = cursors.values.joined().map(\.savedAt).max() ?? 0
    let oldestLive = node == nil ? Int.min : lastRenewal - StoredSinkList.nodeTimeout.inMilliseconds
    let head = try store.head()
    let setAsideTimes = try store.setAsideTimes()

    var effects: [EditEffect] = []
    for (name, read) in known.sorted(by: { $0.key < $1.key }) {
      guard let seq = cursors[name]?.filter({ $0.savedAt >= oldestLive }).map(\.seq).min() else { continue }
      let sink = byStoredName[name]
      let lost = Set(read).subtracting(sink?.journalNames ?? [])
      var end = head
      // What has come since a sink left the file is kept only in case it comes back.
      if sink == nil, let leftAt = setAsideTimes[name] { end = try store.seq(before: leftAt + .milliseconds(1)) }
      let count = try store.countEntries(of: lost, after: seq, through: end)
      guard count > 0 else { continue }
      let shown = sink?.name ?? storedNames.lastName(ofRows: name)
      let cause =
        sink == nil
        ? "it is no longer in the file; if it was renamed, add 'was: \(shown)'"
        : "it no longer reads \(lost.sorted().listed(with: "and"))"
      let explanation = "the sink \(shown) has \(count) unwritten record\(count == 1 ? "" : "s"), and \(cause)"
      effects.append(EditEffect(name: shown, kind: .dropped, records: count, explanation: explanation))
    }
    return effects
  }

  /// A warning for each table that is to mirror a feed which never says what it has lost.
  package static func warnings(about configuration: Configuration) -> [String] {
    configuration.sinks.filter { $0.plugin?.mirror != nil }.compactMap { sink -> String? in
      let upstream = configuration.names(upstreamOf: sink.from)
      let silent = configuration.feeds.filter { upstream.contains($0.name) && !$0.emitsRemovals }.map(\.name)
      guard !silent.isEmpty else { return nil }
      return "the sink \(sink.name) deletes no row of \(silent.listed(with: "or")), for want of 'removed' records; "
        + "add 'emit: [added, changed, removed]' to the feed"
    }
  }

  /// A warning for each table whose key holds a name that is changing.
  /// - Parameter renames: the new name of each old one.
  package static func warnings(about configuration: Configuration, renames: [String: String]) -> [String] {
    configuration.sinks.flatMap { sink -> [String] in
      guard let mirror = sink.plugin?.mirror else { return [] }
      var inKey = mirror.keyHoldsFeed ? configuration.names(upstreamOf: sink.from) : []
      if mirror.keyHoldsStream { inKey.formUnion(sink.from) }
      return renames.filter { inKey.contains($0.value) }.sorted { $0.key < $1.key }.map { old, new in
        "the key of the sink \(sink.name) holds the name \(old), so its rows would no longer be updated or deleted; "
          + "change \(old) to \(new) in the table too"
      }
    }
  }
}

extension Configuration {
  /// These names, and all that they read, directly or not.
  fileprivate func names(upstreamOf names: [String]) -> Set<String> {
    let sources = Dictionary(streams.map { ($0.name, $0.sources) }) { $1 }
    var found: Set<String> = []
    var unvisited = names
    while let name = unvisited.popLast() {
      if found.insert(name).inserted { unvisited += sources[name] ?? [] }
    }
    return found
  }
}

extension FeedDefinition {
  fileprivate var emitsRemovals: Bool {
    if case .changes(let changes) = emit { changes.contains(.removed) } else { false }
  }
}
