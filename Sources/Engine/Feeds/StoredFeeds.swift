import Configuration
import Hashing
import Platform
import Store

/// What commands read from the state of feeds, or write to it, whether or not the program runs.
///
/// A feed that has not run since it was renamed is found under the name in its `was`.
package enum StoredFeeds {
  /// One feed's state, with its last polls and its failing values.
  package static func status(
    of feed: FeedDefinition, configuration: Configuration, in store: any Store, secrets: Secrets
  ) throws(StoreError) -> JSONObject {
    try read(store) {
      status(of: feed, family: FeedFamily(configuration), budgets: configuration.budgets, in: $0, secrets: secrets)
    }
  }

  /// The values of a feed's `forEach`, those of `forEach.from` with their records. It is nil without a `forEach`.
  package static func values(of feed: FeedDefinition, configuration: Configuration, in store: any Store)
    throws(StoreError) -> [FeedDefinition.Each]?
  {
    let family = FeedFamily(configuration)
    guard let child = family.children[feed.name] else { return feed.forEach }
    return try read(store) { store in
      var values: [FeedDefinition.Each] = []
      LiveValues(family: family, store: store, secrets: Secrets(configuration.secrets)).forEach(of: child) {
        var each = $0.each
        each.parent = $1.parent(of: $0.digest, in: store)?.record
        values.append(each)
      }
      return values
    }
  }

  /// Whether a feed with `forEach.from` has a stored value with this key.
  package static func isValue(_ key: String, of feed: FeedDefinition, in store: any Store) throws(StoreError) -> Bool {
    try read(store) { ValueTable(feed: feed.name).value(key, in: $0) != nil }
  }

  /// Whether the next poll of any of these values goes on from where an earlier one stopped.
  package static func hasCursor(_ feed: FeedDefinition, values: [FeedDefinition.Each?], in store: any Store)
    throws(StoreError) -> Bool
  {
    try anyMemory(of: values, feed: feed, in: store) { !$0.source.cursor.isNull || !$0.source.position.isNull }
  }

  /// Whether `firstRun` applies to the value's next poll.
  package static func isBeforeFirstRun(_ feed: FeedDefinition, each: FeedDefinition.Each?, in store: any Store)
    throws(StoreError) -> Bool
  {
    guard !feed.source.behavior(each: each, now: .now).lifetime.runsOn else { return false }
    return try !anyMemory(of: [each], feed: feed, in: store) { $0.isPrimed }
  }

  private static func anyMemory(
    of values: [FeedDefinition.Each?], feed: FeedDefinition, in store: any Store, satisfies test: (FeedMemory) -> Bool
  ) throws(StoreError) -> Bool {
    try read(store) { store in
      var isFound = false
      forEachMemory(of: values, feed: feed, in: store) { _, memory in isFound = isFound || test(memory) }
      return isFound
    }
  }

  /// Whether a command or the file has paused the feed.
  package static func isPaused(_ feed: FeedDefinition, in store: any Store) throws(StoreError) -> Bool {
    try read(store) { PausedFeeds(in: $0).contains(feed) }
  }

  /// A program that is running notices it at its next `Feeds.reloadPauses`.
  package static func setPaused(_ isPaused: Bool, feed: FeedDefinition, in store: any Store) throws(StoreError) {
    try store.update(Tables.pausedFeeds, key: Bytes(feed.name.utf8)) { _ in isPaused ? Row([1]) : nil }
    if let was = feed.was { try store.update(Tables.pausedFeeds, key: Bytes(was.utf8)) { _ in nil } }
  }

  /// Copies what one value of a feed has seen to another store. It leaves out the cursor and the validators, so that a
  /// poll there reads the whole list.
  package static func copy(
    _ feed: FeedDefinition, each: FeedDefinition.Each?, from store: any Store, to other: any Store
  )
    throws(StoreError)
  {
    let tables = Tables.Feed(name: feed.name)
    let copy = BufferedStore(store: other)
    try read(store) { store in
      Renaming.carryOver([each.digest], of: feed, in: store)
      guard var memory = store.row(tables.memories, each.digest.bytes).map({ FeedMemory($0.value) }) else { return }
      memory.source = SourceMemory()
      copy.put(tables.memories, each.digest.bytes, Row(memory.bytes))
      for owner in tables.seen(each: each.digest).all { store.forEachRow(of: owner) { copy.put(owner, $0, $1) } }
    }
    try other.commit(copy.seal(time: 0))
  }

  /// Whatever `body` writes is dropped.
  static func read<Result>(_ store: any Store, _ body: (BufferedStore) -> Result) throws(StoreError) -> Result {
    let bufferedStore = BufferedStore(store: store)
    let result = body(bufferedStore)
    if let failure = bufferedStore.failure { throw failure }
    return result
  }

  // MARK: Status

  static func status(
    of feed: FeedDefinition, family: FeedFamily, budgets: Budgets, in store: BufferedStore, secrets: Secrets
  ) -> JSONObject {
    var values = feed.values
    if let child = family.children[feed.name] {
      LiveValues(family: family, store: store, secrets: secrets).forEach(of: child) { value, _ in
        values.append(value.each)
      }
    }
    var summary = FeedSummary()
    var failing: [JSON] = []
    var polls: [(entry: PollHistory.Entry, each: JSON?)] = []
    var hosts: Set<String?> = [nil]
    forEachMemory(of: values, feed: feed, in: store) { each, memory in
      summary.add(memory, nextAt: nil)
      hosts.insert(memory.host)
      polls += memory.history.entries.map { ($0, each?.value) }
      guard let each, memory.health == .failing else { return }
      failing.append(["each": secrets.masked(each.value), "error": .string(memory.health.message(memory, feed))])
    }
    if values.count > 1 { polls.sort { $0.entry.beganAt < $1.entry.beganAt } }
    let lastPolls = polls.suffix(PollHistory.length).map { poll -> JSON in
      var json = poll.entry.json
      json["each"] = poll.each.map { secrets.masked($0) }
      return .object(json)
    }
    let budgetKeys = Set(hosts.flatMap { budgets.keys(plugin: feed.source.name, host: $0) })
    return [
      "feed": .string(feed.name), "state": summary.state(isPaused: PausedFeeds(in: store).contains(feed)),
      "lastError": JSON(summary.lastError?.message), "failing": .array(failing), "polls": .array(lastPolls),
      "budgets": .array(budgetKeys.sorted().map(JSON.string)),
    ]
  }

  /// Visits, in their order, the values that have a memory.
  private static func forEachMemory(
    of values: [FeedDefinition.Each?], feed: FeedDefinition, in store: BufferedStore,
    _ visit: (FeedDefinition.Each?, FeedMemory) -> Void
  ) {
    for start in stride(from: 0, to: values.count, by: 4096) {
      let some = Array(values[start...].prefix(4096))
      func memories(under name: String) -> [FeedMemory?] {
        let rows = store.rows(Tables.Feed(name: name).memories, keys: some.map(\.digest.bytes))
        return rows.map { row in row.map { FeedMemory($0.value) } }
      }
      let former = feed.was.map(memories)
      for (place, own) in memories(under: feed.name).enumerated() {
        let carried = former?[place].flatMap { $0.supersedes(own) ? $0 : nil }
        if let memory = carried ?? own { visit(some[place], memory) }
      }
    }
  }
}
