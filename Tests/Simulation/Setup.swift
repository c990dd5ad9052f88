import TestSupport

/// A generated configuration, in a form that both the model and `yaml` can read.
struct Setup {
  struct Feed {
    enum Kind {
      /// Items are only ever added, and are read from a cursor.
      case log
      /// Items are added, changed and removed, and every poll reads them all.
      case list
      /// A log that comes as server-sent events.
      case events
      /// A log whose items are pushed until they are acknowledged.
      case broker

      var isPushed: Bool { self == .events || self == .broker }
    }

    var name: String
    var kind: Kind
    var host: String
    /// The values of `forEach`, or none.
    var values: [String]
    var everySeconds: Int
    /// Nil if the service sends all items in one reply.
    var pageSize: Int?
    var quota: Quota?
    /// The feed of its `forEach.from`. It then has no `values`.
    var parent: String?

    /// The path under which the service keeps the items of one value.
    func path(for value: String) -> String { "/\(name)/\(value)" }
  }

  struct Quota {
    var requests: Int
    var seconds: Int
  }

  struct Stream {
    enum Source: String, CaseIterable { case from, merge, zip, combineLatest, withLatestFrom }

    var name: String
    var source: Source
    var reads: [String]
    /// Whether its join has `by`, which is the record's group.
    var isKeyed: Bool
    var isGrouped: Bool
    var steps: [Step]
    /// Whether an edit has put a step that drops nothing before the others.
    var hasExtraStep = false

    var isJoin: Bool { source != .from && source != .merge }
  }

  struct Sink {
    enum Kind: CaseIterable { case file, webhook, chat, appendedTable, mirroredTable }

    var name: String
    var kind: Kind
    var reads: [String]
    /// Raised by an edit that changes an option, but not what the sink writes.
    var revision = 0
  }

  /// A file sink that reads every name and is never edited. The model checks it first, and the rest against it.
  static let witness = "witness"

  var feeds: [Feed] = []
  var streams: [Stream] = []
  var sinks: [Sink] = []
  /// Which section comes last in the file, and so is what a half-saved file lacks.
  var endsWithStreams = false

  var names: [String] { feeds.map(\.name) + streams.map(\.name) }

  init(using random: inout SeededRandom) {
    for index in 0..<random.int(1...3) { feeds.append(feed(number: index, using: &random)) }
    for index in 0..<random.int(0...3) { streams.append(stream(named: "s\(index)", using: &random)) }
    for index in 0..<random.int(1...3) {
      let reads = names.shuffled(using: &random).prefix(random.int(1...2))
      sinks.append(Sink(name: "k\(index)", kind: random.pick(Sink.Kind.allCases), reads: Array(reads)))
    }
    endsWithStreams = random.chance(0.5)
  }

  private func feed(number: Int, using random: inout SeededRandom) -> Feed {
    var feed = Feed(
      name: "f\(number)", kind: random.pick([.log, .log, .list, .list, .list, .events, .broker]),
      host: "127.0.0.\(10 + number)", values: [], everySeconds: random.int(15...60))
    guard !feed.kind.isPushed else { return feed }
    if random.chance(0.6) { feed.pageSize = random.int(3...6) }
    if let parent = feeds.last, parent.parent == nil, random.chance(0.25) {
      feed.parent = parent.name
      return feed
    }
    if random.chance(0.25) { feed.values = ["a", "b"] }
    let quota = random.pick([Quota(requests: 24, seconds: 120), Quota(requests: 8, seconds: 21_600)])
    if random.chance(0.3) { feed.quota = quota }
    return feed
  }

  private func stream(named name: String, using random: inout SeededRandom) -> Stream {
    let source =
      feeds.count > 1 && random.chance(0.5)
      ? random.pick([.merge, .zip, .combineLatest, .withLatestFrom]) : Stream.Source.from
    let reads =
      source == .from
      ? [random.pick(names)] : Array(feeds.map(\.name).shuffled(using: &random).prefix(2))
    var steps = (0..<random.int(0...3)).map { _ in Step.exact(using: &random) }
    if random.chance(0.3) { steps.append(.lastOnly(using: &random)) }
    return Stream(
      name: name, source: source, reads: reads, isKeyed: random.chance(0.5), isGrouped: random.chance(0.3), steps: steps
    )
  }
}
