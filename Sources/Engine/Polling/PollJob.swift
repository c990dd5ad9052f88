import Configuration
import Expressions
import Hashing
import Streams

/// All that a worker needs to make one poll, of a feed or for a dependent call.
struct PollJob: Sendable {
  /// What the worker makes of each item. The engine can do with any form, but has the least work with the right one.
  enum PageForm: Sendable {
    /// For items of which few will be journaled.
    case records
    /// For items that will probably be journaled, and that nothing else reads.
    case journalBodies
    case both
  }

  /// What is the same for every poll of a feed. It is a class so that a job is cheap to copy.
  final class Settings: Sendable {
    let source: PluginUse
    /// The feed's name, or the stream's for a call.
    let name: String
    /// The plugin, if one instance serves every poll. Otherwise it is made from the options.
    let plugin: (any SourcePlugin)?
    let filter: Expression?
    let addsRaw: Bool
    /// `PluginUse.fixedOrigins`, where many polls can share them. If it is nil, the worker finds the origins.
    let fixedOrigins: [String]?
    let formerName: String?
    let isTrial: Bool

    init(source: PluginUse, name: String) {
      self.source = source
      self.name = name
      plugin = nil
      filter = nil
      addsRaw = false
      fixedOrigins = nil
      formerName = nil
      isTrial = false
    }

    init(of feed: FeedDefinition, plugin: (any SourcePlugin)?) {
      source = feed.source
      name = feed.name
      self.plugin = plugin
      filter = feed.filter
      addsRaw = feed.addsRaw
      fixedOrigins = feed.forEach == nil ? nil : feed.source.fixedOrigins
      formerName = feed.was
      isTrial = feed.isTrial
    }
  }

  let settings: Settings
  var began: Instant
  var memory = SourceMemory()
  var each: FeedDefinition.Each?
  /// The record that a call is made for.
  var parent: Record?
  /// A hash of the settings that decide which records a reply gives. Validators are used only while it stays the same.
  /// It is nil if the same reply may give other records at another time.
  var meaning: Digest?
  var pageForm = PageForm.records
  /// Whether the items may have been seen before. If not, their earlier ids and hashes are of no use.
  var hasHistory = false
  /// Whether `$each` holds fetched data, which must not name an origin as the configuration does.
  var isEachFetched = false

  var source: PluginUse { settings.source }
  var name: String { settings.name }
  var plugin: (any SourcePlugin)? { settings.plugin }
  var filter: Expression? { settings.filter }
  var addsRaw: Bool { settings.addsRaw }
  var fixedOrigins: [String]? { settings.fixedOrigins }

  /// `now` and `$each`.
  var scope: Scope { Scope(now: began, each: each?.variable ?? parent?[extra: .each]) }

  /// The values that do not depend on any reply.
  var configuredScope: Scope { isEachFetched ? Scope(now: began, each: nil) : scope }

  /// Whether the stored cursor was made with the present `url` and `cursor`.
  var keepsCursor: Bool { memory.cursorFingerprint == source.cursorFingerprint.low }
}

extension PluginUse {
  /// Whether the same reply gives the same records at any time.
  func isTimeless(filter: Expression?) -> Bool {
    func varies(_ expression: Expression) -> Bool {
      expression.usesNow || expression.uses(variable: "cursor") || expression.uses(variable: "lastSuccess")
    }
    return !with.contains(template: { _ in false }, expression: varies)
      && ![filter, watch].contains { $0.map(varies) ?? false }
  }
}

/// What a worker tells the engine of a poll: pages, then one end.
enum PollEvent: Sendable {
  case page(HashedPage)
  case end(PollEnd)
}

struct PollEnd: Sendable {
  enum Outcome: Sendable {
    case complete
    /// The service said that the list is as it was.
    case unchanged
    /// It stopped at `maxPages`, and the next poll goes on from there.
    case unfinished
    case failed(FetchError)
  }

  /// How certain it is that a complete poll has seen every item of the list.
  enum Coverage: Sendable {
    case whole
    /// The list came in several replies, so an item may have slipped between two of them.
    case paged
    /// The list was cut short.
    case partial
  }

  var outcome: Outcome
  /// The memory for the next poll; after a failure, the old one.
  var memory: SourceMemory
  var requests = 0
  /// The host of the first request.
  var host: String?
  var coverage = Coverage.whole
  /// Warnings for the log, such as that of a permanent redirect.
  var notices: [String] = []

  var failure: FetchError? { if case .failed(let error) = outcome { error } else { nil } }
}
