import Expressions

/// Runs a plugin against scripted replies, on a virtual clock and without the network.
public struct PluginTester {
  /// What `context.now` is.
  public var now = Instant(unixSeconds: 1_772_355_600)
  /// What the last poll left behind.
  public var cursor = JSON.null
  public var position = JSON.null
  /// The record that templates read, as in a dependent call.
  public var record = JSON.null
  /// `context.cacheFolder`, for a plugin that keeps files.
  public var cacheFolder: String

  let plugin: PluginType
  let options: Setting
  let folder: String

  /// - Parameters:
  ///   - options: as they would stand under `with`, with expressions and templates as text.
  ///   - folder: where paths start from.
  public init(_ plugin: any SourcePlugin.Type, options: JSON = [:], folder: String = ".") throws(OptionError) {
    self.plugin = PluginType(plugin)
    self.options = try Setting(options, as: .mapping(self.plugin.options), folder: folder)
    self.folder = folder
    cacheFolder = folder
    _ = try self.plugin.make(input())
  }

  /// Polls once, asking for a page at a time as the engine does. The nth request gets the nth reply.
  public func poll(_ replies: [ScriptedReply] = []) -> PollOutcome {
    let poll = ScriptedPoll(self, replies: replies)
    poll.runToEnd()
    return poll.outcome
  }

  func input() throws(OptionError) -> OptionInput {
    var input = OptionInput(options, record: record, scope: Scope(now: now), folder: folder)
    let initial = try options["cursor"]?["initial"].map { initial throws(OptionError) in try input.with(initial).json()
    }
    input.scope.variables["cursor"] = cursor.isNull ? initial : cursor
    return input
  }
}

/// All that one poll did.
public struct PollOutcome: Sendable {
  public internal(set) var requests: [HTTPRequest] = []
  public internal(set) var pages: [Page] = []
  /// Nil if the poll did not end.
  public internal(set) var completion: Completion<FetchError>?

  public var items: [Item] { pages.flatMap(\.items) }
  /// The faults of single items.
  public var errors: [FetchError] { pages.flatMap(\.errors) }
  /// Why the poll failed, if it did.
  public var failure: FetchError? { if case .failure(let error) = completion { error } else { nil } }
  /// Where the next poll would go on.
  public var position: JSON? { completion == .finished ? pages.last?.position : nil }
  /// The cursor that the engine would store; nil if it would keep the old one.
  public var cursor: JSON? { completion == .finished && position == nil ? pages.compactMap(\.cursor).last : nil }
}
