@_exported import JSONValue
@_exported import Reactive

/// A source of items: a publisher of pages. It is made from its options, and may serve many polls at once.
///
/// One subscription is one poll. Demand asks for the next page, and cancelling aborts the request.
/// Retries, budgets, validators, change detection and storage are the engine's.
public protocol SourcePlugin: Sendable {
  associatedtype Options: PluginOptions
  associatedtype Pages: Publisher<Page, FetchError>

  /// What users write after `plugin:`.
  static var name: String { get }
  /// One line for `scheduler plugins`.
  static var summary: String { get }
  /// The time between polls, unless the feed sets one.
  static var every: Duration { get }
  /// What the service's free plan allows.
  static var budget: Budget? { get }
  /// A jq expression over the record that leaves out counters and rotating URLs. Nil watches all the content.
  static var watch: String? { get }
  /// The options whose change drops a feed's cursor. By default these are `url`, `path`, `command` and `cursor`.
  static var cursorOptions: [String] { get }
  /// Whether it starts programs. They inherit the environment, so the secrets in it are then masked too.
  static var runsPrograms: Bool { get }
  /// Whether it reads standard input, which only one feed can do.
  static var readsStandardInput: Bool { get }

  init(options: Options)

  /// The time between polls with these options, where it depends on them.
  var every: Duration { get }
  var behavior: SourceBehavior { get }

  /// The pages of one poll. It is built, run and cancelled on `context.scheduler`, and must not block it.
  func publisher(in context: PollContext) -> Pages
}

extension SourcePlugin {
  public static var every: Duration { .seconds(300) }
  public static var budget: Budget? { nil }
  public static var watch: String? { nil }
  public static var cursorOptions: [String] { ["url", "path", "command", "cursor"] }
  public static var runsPrograms: Bool { false }
  public static var readsStandardInput: Bool { false }
  public var every: Duration { Self.every }
  public var behavior: SourceBehavior { SourceBehavior() }
}

/// How the engine treats what a source gives.
public struct SourceBehavior: Sendable {
  /// A poll gives only what follows its cursor, so an id that it lacks has not been removed.
  public var isIncremental: Bool
  /// Each item is an event: it is emitted as `added`, and its id is not remembered.
  public var emitsEveryItem: Bool
  public var lifetime: Lifetime
  /// Files whose change starts a poll.
  public var watchedFiles: [String]
  /// The requests that a poll is expected to make, for `check` and `plan`.
  public var requests: Int
  /// Whether an id that comes again in a later page of a poll is a newer version of its item, and no duplicate.
  package var repeatsIDs = false

  /// How long one subscription lasts.
  public struct Lifetime: Equatable, Sendable {
    package let runsOn: Bool
    package let restarts: Bool
    package var isPush = false

    /// It ends by itself, and the schedule starts the next.
    public static let poll = Lifetime(runsOn: false, restarts: true)
    /// It runs on from the program's start, and is started again if it ends.
    public static let stream = Lifetime(runsOn: true, restarts: true)
    /// It runs on from the program's start, and its end is final, as that of standard input is.
    public static let process = Lifetime(runsOn: true, restarts: false)
    /// Like `stream`, for a source to which others send. `run --once` passes over it.
    /// It sends an empty page once it is connected, and counts as healthy from then until it ends.
    package static let push = Lifetime(runsOn: true, restarts: true, isPush: true)
  }

  public init(
    isIncremental: Bool = false, emitsEveryItem: Bool = false, lifetime: Lifetime = .poll, watchedFiles: [String] = [],
    requests: Int = 1
  ) {
    self.isIncremental = isIncremental
    self.emitsEveryItem = emitsEveryItem
    self.lifetime = lifetime
    self.watchedFiles = watchedFiles
    self.requests = requests
  }
}
