import Cron
import Expressions
import Hashing
import Platform
import PluginKit

/// Reads the entries of `feeds`.
struct FeedReader {
  enum Outcome {
    case feed(FeedDefinition)
    /// It is optional, and a variable that it needs is unset.
    case skipped
    case wrong
  }

  /// How many values of a `forEach` the plugin judges beforehand. A mistake in a later one costs that one's polls.
  private static let valuesTried = 100

  let uses: PluginUses
  let checker: Checker
  private(set) var links: FeedLinks
  /// The feed that reads standard input.
  private var stdinFeed: String?
  private var listeningFeeds = ListeningFeeds()

  init(names: Names, uses: PluginUses, checker: Checker) {
    links = FeedLinks(names: names, checker: checker)
    self.uses = uses
    self.checker = checker
  }

  mutating func read(_ member: YAMLNode.Member) -> Outcome {
    let own = Section(member.value, keys: FeedKey.all, at: member.position, checker)
    let schedules = [FeedKey.every, FeedKey.cron]
    let section = own.over(
      uses.defaults, merging: [UseKey.with, UseKey.retry, FeedKey.expect],
      except: schedules.contains { own[$0] != nil } ? schedules : [])
    if own[FeedKey.timeZone] != nil, section[FeedKey.cron] == nil {
      checker.report("'timeZone' goes with 'cron'", at: own.members[FeedKey.timeZone.name]?.position)
    }
    let (feed, unset) = checker.forgivingUnset(if: section.flag(FeedKey.optional) == true) {
      self.feed(named: member.key, in: section)
    }
    if let feed, unset.isEmpty, feed.source.plugin.readsStandardInput { claimStdin(for: feed, at: member.position) }
    if let feed, unset.isEmpty, feed.listenAddress != nil, let mistake = listeningFeeds.claimPaths(of: feed) {
      checker.report(mistake, at: member.position)
    }
    guard !unset.isEmpty else { return feed.map(Outcome.feed) ?? .wrong }
    checker.notices.append("the optional feed \(member.key.quoted) is skipped: \(unset.summary)")
    return .skipped
  }

  /// A default that every feed overrides would otherwise never be read.
  func checkDefaults() {
    guard let defaults = uses.defaults else { return }
    if let was = defaults[FeedKey.was] { checker.report("'was' belongs to one feed", at: was.position) }
    _ = checker.forgivingUnset {
      _ = (schedule(in: defaults), emit(in: defaults), defaults.section(UseKey.retry), defaults.section(FeedKey.expect))
      for key in FeedKey.all {
        switch key.form {
        case .value(.expression): _ = defaults.expression(key, variables: ["each"])
        case .value: _ = defaults.value(key)
        default: continue
        }
      }
    }
  }

  /// Each line is read once, so two readers would each get some of the lines.
  private mutating func claimStdin(for feed: FeedDefinition, at position: Position) {
    if let first = stdinFeed {
      checker.report("the feed \(first.quoted) reads standard input already; make this a stream from it", at: position)
    } else if feed.forEach != nil {
      checker.report("standard input can be read only once, so 'stdin' takes no 'forEach'", at: position)
    }
    stdinFeed = stdinFeed ?? feed.name
  }

  private mutating func feed(named name: String, in section: Section) -> FeedDefinition? {
    let hasEach = section[FeedKey.forEach] != nil
    let forEach = section[FeedKey.forEach].map(checker.readForEach)
    let values = forEach?.values
    let parent = forEach?.parent.flatMap { links.parent(of: name, at: $0) }
    let was = section[FeedKey.was].flatMap { links.formerName(of: name, at: $0) }
    let diff = section.flag(FeedKey.diff)
    let paused = section.flag(FeedKey.paused)
    let schedule = schedule(in: section)
    let emit = emit(in: section)
    let filter = section.expression(FeedKey.filter, variables: hasEach ? ["each"] : [])
    let watch = section.expression(FeedKey.watch, variables: hasEach ? ["each"] : [])
    let jitter = section.duration(FeedKey.jitter)
    let remember = section.duration(FeedKey.remember)
    let previous = section.flag(FeedKey.previous)
    let raw = section.flag(FeedKey.raw)
    let firstRun = section.text(FeedKey.firstRun)
    let expect = section.section(FeedKey.expect)
    let expected = (expect?.period(FeedKey.success), expect?.period(FeedKey.record))
    guard let checked = uses.read(section, for: "the feed \(name.quoted)", hasEach: hasEach), !hasEach || values != nil
    else { return nil }

    let type = checked.entry.type
    // Like those of a dependent call, the options of a feed with a parent may need a record, which is not there yet.
    let plugin = parent == nil ? plugin(of: checked, for: values) : uses.make(checked, isCall: true)
    let every = checked.entry.declared?.setsEvery == true ? type.every : plugin?.every ?? type.every
    var feed = FeedDefinition(name: name, source: checked.use, schedule: schedule ?? .every(every))
    feed.forEach = values
    feed.parent = parent
    feed.was = was
    feed.addsDiff = diff == true
    feed.isPaused = paused == true
    feed.listenAddress = (plugin as? any ListeningSource)?.address
    feed.filter = filter
    feed.emit = emit ?? feed.emit
    feed.source.watch = watch ?? feed.source.watch
    feed.jitter = jitter ?? feed.jitter
    feed.remember = remember ?? feed.remember
    feed.addsPrevious = previous == true
    feed.addsRaw = raw == true
    feed.skipsFirstRun = firstRun == "skip"
    (feed.expectedSuccess, feed.expectedRecord) = expected
    let apart = [FeedKey.forEach, FeedKey.optional, UseKey.plugin, UseKey.with].map(\.name)
    feed.fingerprint = Digest(
      of: [.string(name), JSON(type.watch), JSON(schedule == nil ? every.readable : nil)] as JSON
    )
    .followed(by: feed.source.fingerprint).followed(
      by: section.digest(of: FeedKey.all.filter { !apart.contains($0.name) }))
    if let parent { feed.fingerprint = feed.fingerprint.followed(by: Digest(of: parent)) }
    let fields = checked.options.members["fields"]?.value.members ?? []
    let id = fields.first { $0.key.looseName == "id" }
    feed.idFingerprint = Digest(of: [.string(type.name), .bool(hasEach)] as JSON)
      .followed(by: checker.digest(of: id?.value))
    let watchedNames = feed.source.watch?.keysRead?.map(\.looseName)
    let watched = fields.filter { watchedNames?.contains($0.key.looseName) ?? true }
    feed.fieldsFingerprint = watched.sorted { $0.key.looseName < $1.key.looseName }.reduce(feed.idFingerprint) {
      $0.followed(by: Digest(of: $1.key.looseName)).followed(by: checker.digest(of: $1.value))
    }
    return feed
  }

  /// The plugin as the feed's first poll would make it.
  private func plugin(of checked: PluginUses.Checked, for values: [FeedDefinition.Each]?) -> (any SourcePlugin)? {
    guard let values else { return uses.make(checked) }
    var first: (any SourcePlugin)?
    for each in values.prefix(Self.valuesTried) {
      guard let plugin = uses.make(checked, each: each) else { break }
      first = first ?? plugin
    }
    return first
  }

  private func schedule(in section: Section) -> FeedDefinition.Schedule? {
    let cron = section.cron()
    guard let every = section[FeedKey.every] else { return cron.map { .cron($0) } }
    if section[FeedKey.cron] != nil {
      checker.report(
        "give 'every' or 'cron', not both", at: section.written(of: [FeedKey.every, FeedKey.cron]).last?.position)
    }
    guard let text = checker.text(every) else { return nil }
    if text.looseName == "continuous" { return .continuous }
    if text.looseName == "never" { return .never }
    if let meant = nearestName(to: text, among: ["continuous", "never"]) {
      checker.report("\(text.quoted) is not a duration; did you mean '\(meant)'?", at: every.position)
      return nil
    }
    return checker.period(every).map { .every($0) }
  }

  private func emit(in section: Section) -> FeedDefinition.Emit? {
    guard let names = section.value(FeedKey.emit)?.array?.compactMap(\.string) else { return nil }
    if names == ["snapshot"] { return .snapshot }
    let changes = names.compactMap(Change.init(rawValue:))
    if changes.isEmpty || changes.count < names.count {
      checker.report(
        "emit takes any of added, changed, removed and unchanged, or snapshot alone",
        at: section[FeedKey.emit]?.position)
    }
    return .changes(Set(changes))
  }
}

extension Section {
  /// What `cron` and `timeZone` say.
  func cron() -> CronSchedule? {
    guard let text = text(FeedKey.cron) else { return nil }
    do {
      return try CronSchedule(text, timeZone: self.text(FeedKey.timeZone))
    } catch {
      let key = if case .unknownTimeZone = error { FeedKey.timeZone } else { FeedKey.cron }
      checker.report(error.description, at: self[key]?.position)
      return nil
    }
  }
}

extension [Checker.Unset] {
  /// `A and B are not set`
  var summary: String {
    var names = OrderedTexts()
    for unset in self { names.add(unset.name) }
    return "\(names.all.listed(with: "and")) \(names.all.count == 1 ? "is" : "are") not set"
  }
}
