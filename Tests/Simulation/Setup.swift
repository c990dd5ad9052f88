import TestSupport

/// A generated configuration, in a form that both the model and `yaml` can read.
struct Setup {
  struct Feed {
    enum Kind {
      /// Items are only ever added, and are read from a cursor.
      case log
      /// Items are added, changed and removed, and every poll reads them all.
      case list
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

    /// The paths that the service keeps items under: one for each value.
    var paths: [String] { (values.isEmpty ? [""] : values).map { "/\(name)/\($0)" } }
  }

  struct Quota {
    var requests: Int
    var seconds: Int
  }

  struct Stream {
    enum Source: String, CaseIterable { case from, merge, zip, combineLatest }

    var name: String
    var source: Source
    var reads: [String]
    var isGrouped: Bool
    var steps: [Step]
    /// Whether an edit has put a step that drops nothing before the others.
    var hasExtraStep = false
  }

  struct Sink {
    enum Kind { case file, webhook }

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
    for index in 0..<random.int(1...3) {
      let quota = random.pick([Quota(requests: 24, seconds: 120), Quota(requests: 8, seconds: 21_600)])
      feeds.append(
        Feed(
          name: "f\(index)", kind: random.pick([.log, .list]), host: "127.0.0.\(10 + index)",
          values: random.chance(0.25) ? ["a", "b"] : [], everySeconds: random.int(15...60),
          pageSize: random.chance(0.6) ? random.int(3...6) : nil, quota: random.chance(0.3) ? quota : nil))
    }
    for index in 0..<random.int(0...3) { streams.append(stream(named: "s\(index)", using: &random)) }
    for index in 0..<random.int(1...3) {
      let reads = names.shuffled(using: &random).prefix(random.int(1...2))
      sinks.append(Sink(name: "k\(index)", kind: random.pick([.file, .webhook]), reads: Array(reads)))
    }
    endsWithStreams = random.chance(0.5)
  }

  private func stream(named name: String, using random: inout SeededRandom) -> Stream {
    let source =
      feeds.count > 1 && random.chance(0.4) ? random.pick([.merge, .zip, .combineLatest]) : Stream.Source.from
    let reads =
      source == .from
      ? [random.pick(names)] : Array(feeds.map(\.name).shuffled(using: &random).prefix(2))
    var steps = (0..<random.int(0...3)).map { _ in Step.exact(using: &random) }
    if random.chance(0.3) { steps.append(.lastOnly(using: &random)) }
    return Stream(name: name, source: source, reads: reads, isGrouped: random.chance(0.3), steps: steps)
  }
}
