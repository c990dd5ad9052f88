import Expressions

/// What a plugin may use during one poll.
public struct PollContext {
  /// Sends requests through the engine's budgets, retries and guards.
  public package(set) var http: HTTPClient
  /// Where the poll runs. Work done on another thread hands its result back through it.
  public package(set) var scheduler: any Scheduler
  /// The feed's name, or the stream's for a dependent call.
  public package(set) var feed: String
  /// When the poll began.
  public package(set) var now: Instant
  /// The `cursor` of the last complete poll; null at first.
  public package(set) var cursor: JSON = .null
  /// The `position` at which the last poll stopped short; null if it reached the end.
  public package(set) var position: JSON = .null
  /// The folder of the file that names the plugin.
  public package(set) var folder: String = "."
  /// A folder for files that the plugin keeps. It may not exist yet.
  public package(set) var cacheFolder: String = "."
  /// The feed's `timeout`. Requests obey it by themselves; other work should too.
  public package(set) var timeout: Duration = .seconds(30)
  package var limits = Limits()
  /// Whether anyone reads `Item.raw`. A plugin for which it takes work may leave it out otherwise.
  package var wantsRaw = true
  /// The feed's `was`, for a plugin whose ids hold the feed's name.
  package var formerFeed: String?
  /// Whether the poll only shows what the source gives, as for `try`. Nothing is kept, so no receipt is ever true.
  package var isTrial = false
  /// Whether replies come from a recording.
  package var isReplay = false
  /// Whether `$each` holds fetched data, as with `forEach.from`. It must then not choose where credentials go.
  package var isEachFetched = false
  /// `now`, `$each`, `$options`, `$cursor` and `$lastSuccess`, for the expressions among the options.
  package var scope: Scope

  package init(http: HTTPClient, scheduler: any Scheduler, feed: String, now: Instant) {
    self.http = http
    self.scheduler = scheduler
    self.feed = feed
    self.now = now
    scope = Scope(now: now)
  }
}

extension Scope {
  package init(now: Instant, variables: JSONObject = [:]) {
    self.init(now: Double(now.unixMicroseconds) / 1e6, variables: variables)
  }
}
