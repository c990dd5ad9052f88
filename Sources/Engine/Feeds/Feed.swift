import Configuration
import Expressions
import Hashing
import Platform

/// A feed of the running configuration: what its instances share, and the queue of those that are due.
final class Feed {
  let definition: FeedDefinition
  let tables: Tables.Feed
  let behavior: SourceBehavior
  /// Made once where no poll would make it otherwise, since reading options costs as much as a request.
  let plugin: (any SourcePlugin)?
  /// See `PollJob.meaning`.
  let meaning: Digest?
  let watchDigest: UInt64
  let keepsRecords: Bool
  private let changes: Set<Change>
  private let makesRequests: Bool

  /// Those that this node polls, by the digest of their `forEach` value.
  var instances: [Digest: FeedInstance] = [:]
  /// The definition's `values`. A reload may change them and leave the rest of the feed as it is.
  var values: [FeedDefinition.Each?] = []
  var due = Deque<FeedInstance>()
  var pollsUnderWay = 0
  /// Whether so many feeds have its period that they spread over it.
  var isCrowded = false
  /// The usual time between its turns.
  let interval: Duration

  init(_ definition: FeedDefinition, now: Instant) {
    let source = definition.source
    self.definition = definition
    tables = Tables.Feed(name: definition.name)
    interval = Turns.interval(of: definition.schedule, now: now)
    let sample = source.sample(each: definition.forEach?.first, now: now)
    (behavior, plugin) = (source.behavior(of: sample), source.hasFixedOptions ? sample : nil)
    let emitted: Set<Change> = if case .changes(let changes) = definition.emit { changes } else { [] }
    changes = behavior.isIncremental ? emitted.subtracting([.removed]) : emitted
    keepsRecords = definition.addsPrevious || !changes.isDisjoint(with: [.removed, .unchanged])
    watchDigest = Digest(of: source.watch?.source ?? "").low
    makesRequests = source.plugin.options.contains(where: \.shape.isURL)
    let rules: JSON = [
      JSON(definition.filter?.source), JSON(source.watch?.source), .bool(keepsRecords),
      .bool(definition.emit == .snapshot),
    ]
    let isRepeatable = source.isTimeless(filter: definition.filter) && !behavior.emitsEveryItem
    meaning = isRepeatable ? source.fingerprint.followed(by: Digest(of: rules)) : nil
  }

  var name: String { definition.name }

  func emits(_ change: Change) -> Bool { changes.contains(change) }

  /// How many polls of its values may be under way. Each feed has its own bound, so that none delays another.
  /// Those that make no request run programs or read files, of which a machine bears fewer.
  func mostPolls(connections: Int) -> Int { behavior.lifetime.runsOn ? .max : makesRequests ? connections : 32 }
}

/// A feed, or one value of its `forEach`: the thing that is polled and has a memory.
final class FeedInstance {
  enum Activity {
    case waiting
    /// In its feed's queue.
    case due
    case polling(FeedPoll)
    /// It is not polled again: it has ended for good, or is no longer this node's.
    case retired
  }

  let feed: Feed
  let key: Digest
  var each: FeedDefinition.Each?
  var memory: FeedMemory
  var activity = Activity.waiting
  /// Its place among all instances of the configuration.
  var ordinal = 0
  /// Its next turn, and the time to which jitter has moved that.
  var next: (turn: Instant, at: Instant)?
  var nextHealthCheck: Instant?
  /// It was asked for while a poll was under way.
  var isWantedAgain = false
  /// Its claim on quotas.
  var claim: QuotaShares.Claim?

  init(feed: Feed, each: FeedDefinition.Each?, key: Digest, memory: FeedMemory) {
    (self.feed, self.each, self.key, self.memory) = (feed, each, key, memory)
  }

  /// Where in a crowded period it is polled, from 0 to 1. Steps of the golden ratio spread any number evenly.
  var phase: Double { (Double(ordinal) * 0.618_033_988_749_895).truncatingRemainder(dividingBy: 1) }

  /// For logs.
  var label: String { each.map { "\(feed.name)[\($0.key)]" } ?? feed.name }
}

extension FeedDefinition {
  /// Every value of `forEach`; one nil for a plain feed.
  var values: [Each?] { forEach ?? [nil] }

  var isCron: Bool { if case .cron = schedule { true } else { false } }
}

extension Scope {
  init(now: Instant, each: JSON?) { self.init(now: now, variables: each.map { ["each": $0] } ?? [:]) }
}

extension FeedDefinition.Each? {
  /// What the value's rows are found by.
  var digest: Digest { map { Digest(of: $0.key) } ?? Digest(high: 0, low: 0) }
}

extension PluginUse {
  func behavior(each: FeedDefinition.Each?, now: Instant) -> SourceBehavior {
    behavior(of: sample(each: each, now: now))
  }

  fileprivate func behavior(of sample: (any SourcePlugin)?) -> SourceBehavior {
    sample?.behavior ?? SourceBehavior(isIncremental: with["cursor"] != nil)
  }

  /// The plugin as a first poll would make it. Where its options fail, so will that poll, which reports it.
  fileprivate func sample(each: FeedDefinition.Each?, now: Instant) -> (any SourcePlugin)? {
    try? plugin.make(input(scope: Scope(now: now, each: each?.value)))
  }

  /// Whether its only templates are those that the plugin fills in itself, for each page.
  fileprivate var hasFixedOptions: Bool {
    plugin.options.allSatisfy { option in
      if case .perPage = option.shape { true } else { with[option.name]?.contains(template: { _ in true }) != true }
    }
  }
}
