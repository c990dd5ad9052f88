import Configuration
import Cron
import Expressions
import Hashing
import Platform

/// A feed of the running configuration. It holds what its instances share, and the queue of those that are due.
final class Feed {
  private(set) var definition: FeedDefinition
  /// The usual time between its polls.
  private(set) var interval: Duration
  let tables: Tables.Feed
  private(set) var behavior = SourceBehavior()
  /// Whether `behavior` is the plugin's own, and not a guess. With `forEach.from`, it may take a value to make one.
  private(set) var knowsBehavior = false
  /// The plugin, if its options are the same for every poll. Reading the options costs as much as a request.
  private var plugin: (any SourcePlugin)?
  /// See `PollJob.meaning`.
  private(set) var meaning: Digest?
  let watchDigest: UInt64
  /// Whether the last record of each id is stored, which `removed`, `unchanged`, `previous` and `diff` need.
  private(set) var keepsRecords = false
  private var emittedChanges: Set<Change> = []
  private let makesRequests: Bool

  /// The instances that this node polls, by the digest of their `forEach` value.
  var instances: [Digest: FeedInstance] = [:]
  /// The definition's `values`, which are costly to make for a long `forEach`.
  private(set) var values: [FeedDefinition.Each?]
  private var settings: PollJob.Settings?
  var due = Deque<FeedInstance>()
  var pollsUnderWay = 0
  /// Whether so many feeds have its period that their polls are spread over the period.
  var isCrowded = false
  var isPaused = false
  /// In a single round, a feed with `forEach.from` waits until its parents are done.
  var isHeldForParent = false
  /// See `FeedFamily.followers`.
  var followers: [UInt64] = []
  var nextOrdinal = 0
  /// What is claimed of the quotas for each value that another node polls.
  var claimsElsewhere: [QuotaShares.Claim?] = []
  /// The records that this node has emitted for it since an uptime.
  var recordsCounted = 0
  let countedSince: Duration
  /// When the last polls of a feed with `forEach` began, as many as `status` shows.
  private var lastStarts: [Instant] = []

  init(_ definition: FeedDefinition, now: Instant, uptime: Duration) {
    let source = definition.source
    self.definition = definition
    values = definition.values
    tables = Tables.Feed(name: definition.name)
    interval = Turns.interval(of: definition.schedule, now: now)
    countedSince = uptime
    watchDigest = Digest(of: source.watch?.source ?? "").low
    makesRequests = !source.plugin.isProgram && source.plugin.options.contains(where: \.shape.isURL)
    learnBehavior(each: definition.forEach?.first, now: now)
  }

  /// Makes the plugin for one value, and works out all that depends on its behavior.
  func learnBehavior(each: FeedDefinition.Each?, now: Instant) {
    let source = definition.source
    let sample = source.sample(each: each, now: now)
    knowsBehavior = sample != nil
    behavior = source.behavior(of: sample)
    plugin = source.hasFixedOptions ? sample : nil
    let asked: Set<Change> = if case .changes(let changes) = definition.emit { changes } else { [] }
    emittedChanges = behavior.isIncremental ? asked.subtracting([.removed]) : asked
    keepsRecords = definition.needsPrevious || !emittedChanges.isDisjoint(with: [.removed, .unchanged])
    let rules: JSON = [
      JSON(definition.filter?.source), JSON(source.watch?.source), .bool(keepsRecords),
      .bool(definition.emit == .snapshot),
    ]
    let isRepeatable = source.isTimeless(filter: definition.filter) && !behavior.emitsEveryItem
    meaning = isRepeatable ? source.fingerprint.followed(by: Digest(of: rules)) : nil
  }

  var name: String { definition.name }

  /// The settings for a poll. They are kept only for a feed with several values, since most feeds are idle.
  var pollSettings: PollJob.Settings {
    let current = settings ?? PollJob.Settings(of: definition, plugin: plugin)
    if values.count > 1 || definition.parent != nil { settings = current }
    return current
  }

  /// The instances in the order of their `forEach` values.
  var orderedInstances: [FeedInstance] { instances.values.sorted { $0.ordinal < $1.ordinal } }

  /// Whether a poll that has a successor is followed by it without a pause.
  var repeatsAtOnce: Bool { definition.schedule == .continuous || definition.schedule == .never }

  func takeOrdinal() -> Int {
    nextOrdinal += 1
    return nextOrdinal - 1
  }

  /// Notes a poll of one of its values. Returns the time before which no poll is among the feed's last, if it is known.
  func notePoll(beganAt time: Instant) -> Instant? {
    guard definition.forEach != nil else { return nil }
    if lastStarts.count == PollHistory.length { lastStarts.removeFirst() }
    lastStarts.append(time)
    return lastStarts.count == PollHistory.length ? lastStarts.min() : nil
  }

  /// `run --once` passes over a source that pushes, since there is no telling when it has heard enough.
  var isLeftOutOfRound: Bool { behavior.lifetime.isPush && !definition.isTrial }

  func emits(_ change: Change) -> Bool { emittedChanges.contains(change) }

  /// How many polls of its values may be under way. Each feed has its own limit, so that none delays another.
  /// Polls that make no request run programs or read files, of which a machine can bear fewer.
  func mostPolls(connections: Int) -> Int { behavior.lifetime.runsOn ? .max : makesRequests ? connections : 32 }

  /// Whether an edit leaves alone what a poll asks for and which records it gives, so that polls under way can go on.
  func canAdopt(_ new: FeedDefinition) -> Bool {
    let old = definition
    return new.source.fingerprint == old.source.fingerprint && new.source.watch?.source == old.source.watch?.source
      && new.filter?.source == old.filter?.source && new.emit == old.emit && new.addsPrevious == old.addsPrevious
      && new.addsRaw == old.addsRaw && new.skipsFirstRun == old.skipsFirstRun && new.addsDiff == old.addsDiff
      && new.parent == old.parent
  }

  func adopt(_ new: FeedDefinition, now: Instant) {
    if new.schedule != definition.schedule { interval = Turns.interval(of: new.schedule, now: now) }
    definition = new
    values = new.values
    settings = nil
  }
}

/// A feed, or one value of its `forEach`. This is what is polled, and what has a memory.
final class FeedInstance {
  enum Activity {
    case waiting
    /// In its feed's queue.
    case due
    case polling(FeedPoll)
    /// It is not polled again, because it is paused, has ended for good or is no longer this node's.
    case retired
  }

  let feed: Feed
  let key: Digest
  var each: FeedDefinition.Each?
  var memory: FeedMemory
  var activity = Activity.waiting
  /// Its place among all instances of the configuration.
  var ordinal = 0
  /// When its next poll is due, and the time to which jitter has moved that poll.
  var next: (turn: Instant, at: Instant)?
  /// The earliest time of its next poll, whatever the schedule says.
  var notBefore = Instant.distantPast
  var nextHealthCheck: Instant?
  /// Set if a poll was asked for while one was under way.
  var isWantedAgain = false
  /// False while it has stored neither a memory nor an id, so that its first poll need not look for any.
  var mayHaveStoredIDs = false
  /// The batch that holds the end of its last poll.
  var batchOfLastPoll = 0
  var claim: QuotaShares.Claim?
  /// For a value of `forEach.from`: its latest `StoredValue.version`.
  var parentVersion: UInt64 = 0
  /// True until `Feeds.begin` has been called for it.
  var isNew = true

  init(feed: Feed, each: FeedDefinition.Each?, key: Digest, memory: FeedMemory) {
    self.feed = feed
    self.each = each
    self.key = key
    self.memory = memory
  }

  var isWaiting: Bool { if case .waiting = activity { true } else { false } }
  var poll: FeedPoll? { if case .polling(let poll) = activity { poll } else { nil } }

  /// Whether its parent record has been added or changed since its last poll.
  var hasNewParent: Bool { parentVersion != memory.parentVersion }

  /// Whether a feed below it has yet to be offered all its items.
  var hasNewFollowers: Bool { !feed.followers.allSatisfy { memory.followers.contains($0) } }

  /// Where in a crowded period it is polled, from 0 to 1. Steps of the golden ratio spread any number evenly.
  var phase: Double { (Double(ordinal) * 0.618_033_988_749_895).truncatingRemainder(dividingBy: 1) }

  /// Its name in the log.
  var label: String { each.map { "\(feed.name)[\($0.key)]" } ?? feed.name }
}

extension FeedDefinition {
  /// Every value of `forEach`, or a single nil for a feed without one.
  var values: [Each?] { forEach ?? [nil] }

  /// Whether a changed record is compared with the one before it, or carries it.
  var needsPrevious: Bool { addsPrevious || addsDiff }

  var cron: CronSchedule? { if case .cron(let cron) = schedule { cron } else { nil } }
}

extension Scope {
  init(now: Instant, each: JSON?) { self.init(now: now, variables: each.map { ["each": $0] } ?? [:]) }
}

extension FeedDefinition.Each? {
  /// The key of the value's rows.
  var digest: Digest { map { Digest(of: $0.key) } ?? Digest(high: 0, low: 0) }
}

extension PluginUse {
  func behavior(each: FeedDefinition.Each?, now: Instant) -> SourceBehavior {
    behavior(of: sample(each: each, now: now))
  }

  fileprivate func behavior(of sample: (any SourcePlugin)?) -> SourceBehavior {
    sample?.behavior ?? SourceBehavior(isIncremental: with["cursor"] != nil)
  }

  /// The plugin as a first poll would make it. If its options fail here, that poll fails too and reports it.
  fileprivate func sample(each: FeedDefinition.Each?, now: Instant) -> (any SourcePlugin)? {
    try? plugin.make(input(scope: Scope(now: now, each: each?.variable)))
  }

  /// Whether its only templates are those that the plugin fills in itself, for each page.
  fileprivate var hasFixedOptions: Bool {
    plugin.options.allSatisfy { option in
      if case .perPage = option.shape { true } else { with[option.name]?.contains(template: { _ in true }) != true }
    }
  }
}
