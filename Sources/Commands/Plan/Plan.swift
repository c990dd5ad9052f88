import Configuration
import Engine
import Expressions
import Platform
import Store

/// The polls and requests that the real engine makes over a span of virtual time, starting from no state.
struct Plan {
  struct FeedFigures {
    var polls = 0
    var requests = 0
    var first: Instant?
    var last: Instant?
    /// Every poll's time, if they were asked for.
    var times: [Instant] = []
  }

  var feeds: [String: FeedFigures] = [:]
  /// Requests by the key of their budget.
  var budgets: [String: Int] = [:]
}

extension Plan {
  /// The span's end is left out.
  init(of configuration: Configuration, from start: Instant, for span: Duration, keepsTimes: Bool) throws(StoreError) {
    let plan = Locked(Plan())
    let clock = VirtualScheduler(now: start - .microseconds(1))
    let store = try SQLiteStore.temporary()
    defer { store.close() }
    let transport = Counter { [budgets = configuration.budgets] exchange in
      plan.withLock { plan in
        plan.feeds[exchange.headers[StandIn.feedHeader] ?? "", default: FeedFigures()].requests += 1
        for key in budgets.keys(plugin: exchange.plugin, host: WebAddress(exchange.url)?.host) {
          plan.budgets[key, default: 0] += 1
        }
      }
    }
    var runtime = Runtime(store: store, transport: transport, scheduler: clock, log: Log { _ in })
    runtime.observer = { notice in
      guard case .began(let name, let time) = notice else { return }
      plan.withLock { $0.feeds[name, default: FeedFigures()].note(pollAt: time, keepsTimes: keepsTimes) }
    }
    var rehearsal = configuration
    rehearsal.streams = []
    rehearsal.sinks = []
    rehearsal.inputs = []
    rehearsal.feeds = configuration.feeds.map(StandIn.replacingPlugin)
    let engine = Engine(runtime)
    // A cron time counts only if it comes after the engine's start, and one at the span's start is within the span.
    var early = rehearsal
    early.feeds.removeAll { feed in
      guard case .cron(let cron) = feed.schedule else { return true }
      return cron.next(after: start - .microseconds(1)) != start
    }
    if !early.feeds.isEmpty { engine.start(early) }
    clock.advance(by: .microseconds(1))
    if early.feeds.isEmpty { engine.start(rehearsal) } else { engine.reload(rehearsal) }
    clock.advance(by: span - .microseconds(1))
    self = plan.current
    engine.stop { _ in }
    clock.runUntilIdle()
  }

  /// Answers every request at once, and counts it.
  private struct Counter: HTTPTransport {
    let count: @Sendable (Exchange) -> Void

    func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
      -> @Sendable () -> Void
    {
      count(exchange)
      then(.success(HTTPReply(url: exchange.url)))
      return {}
    }
  }
}

extension Plan.FeedFigures {
  fileprivate mutating func note(pollAt time: Instant, keepsTimes: Bool) {
    polls += 1
    first = first ?? time
    last = time
    if keepsTimes { times.append(time) }
  }
}

/// Takes a plugin's place in a plan: it makes the requests that the plugin expects to, and runs no program.
private struct StandIn: SourcePlugin {
  struct Options: PluginOptions {}

  static let name = "stand-in"
  static let summary = "Makes requests and gives no items."
  static let feedHeader = "X-Planned-Feed"

  var behavior = SourceBehavior()
  var source: PluginUse?

  init(options: Options) {}

  static func replacingPlugin(of feed: FeedDefinition) -> FeedDefinition {
    var changed = feed
    // Nobody can tell how long a service will hold a long poll, so it is taken to last its time-out.
    if feed.schedule == .continuous { changed.schedule = .every(feed.source.timeout) }
    changed.source.plugin.make = { [source = feed.source] input in
      let real = (try? source.plugin.make(input))?.behavior ?? SourceBehavior()
      var standIn = StandIn(options: Options())
      standIn.behavior = SourceBehavior(lifetime: real.lifetime, requests: real.requests)
      standIn.source = source
      return standIn
    }
    return changed
  }

  func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    guard behavior.lifetime == .poll else { return Empty(completeImmediately: false).eraseToAnyPublisher() }
    guard let url = source?.namedOrigins(in: context.scope)?.first?.origin else { return Empty().eraseToAnyPublisher() }
    var request = HTTPRequest(url, headers: [Self.feedHeader: context.feed])
    request.isConditional = false
    return (0..<behavior.requests).publisher.setFailureType(to: FetchError.self)
      .flatMap(maxPublishers: .max(1)) { [request] _ in context.http.send(request) }
      .collect().map { _ in Page() }.eraseToAnyPublisher()
  }
}
