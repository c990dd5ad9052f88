import Configuration
import Delivery
import Gate
import Platform

/// `try NAME`: one round for a feed, or for a stream and all that it reads.
struct Trial {
  private let name: String
  private let arguments: Arguments
  private let environment: CommandEnvironment
  private var configuration: Configuration
  /// The feed as it was written, if the name is a feed's.
  private let feed: FeedDefinition?

  init(of name: String, _ arguments: Arguments, _ environment: CommandEnvironment) throws(Exit) {
    self.name = name
    self.arguments = arguments
    self.environment = environment
    configuration = try environment.configuration(arguments, isReplay: arguments.has(.replay))
    guard !configuration.skippedFeeds.contains(name) else {
      throw .misuse(
        configuration.notices.first { $0.contains("feed '\(name)' is skipped") } ?? "the feed '\(name)' is skipped")
    }
    let names = configuration.feeds.map(\.name) + configuration.streams.map(\.name)
    guard names.contains(name) else {
      throw .misuse(
        "there is no feed or stream '\(name)'" + hint(for: name, among: names, otherwise: "a URL begins with https://"))
    }
    feed = configuration.feeds.first { $0.name == name }
    narrow()
  }

  /// Keeps only the feeds and streams that lead to the name, and makes every feed emit its first poll.
  private mutating func narrow() {
    var needed: Set<String> = []
    var unvisited = [name]
    let sources = configuration.sourcesByName
    while let name = unvisited.popLast() {
      if needed.insert(name).inserted { unvisited += sources[name] ?? [] }
    }
    configuration.streams.removeAll { !needed.contains($0.name) }
    configuration.inputs.removeAll { !needed.contains($0.name) }
    configuration.feeds = configuration.feeds.filter { needed.contains($0.name) }.map { feed in
      var feed = feed
      feed.skipsFirstRun = false
      feed.isTrial = true
      if feed.name == name { feed.addsRaw = true }
      if feed.name == name && feed.emit != .snapshot { feed.emit = .changes([.added]) }
      return feed
    }
    configuration.sinks = [SinkDefinition(name: "try", from: [name])]
  }

  /// A service that rotates refresh tokens has revoked the configured one, and may end the session if it sees it again.
  private func borrowSessions(for scratch: Scratch) {
    let sources = configuration.feeds.map(\.source) + configuration.streams.flatMap(\.steps).compactMap(\.call?.source)
    let usesRefreshToken = sources.contains { $0.with["auth"]?["oauth2"]?["refreshToken"] != nil }
    guard usesRefreshToken, !arguments.has(.replay) else { return }
    do throws(Exit) {
      try StoredState.read(configuration) { try Gate.lendSessions(of: $0.store, to: scratch.store) }
    } catch {
      environment.say("note: the state cannot be read, so this signs in with the configured refresh token")
    }
  }

  func run() throws(Exit) {
    let scratch = try Scratch(for: configuration, arguments, environment)
    defer { scratch.store.close() }
    borrowSessions(for: scratch)
    waitFor { done in scratch.engine.runOnce(configuration) { done(()) } }
    let hasFailed = scratch.stop()
    var nulls = NullFields(of: feed?.source)
    var count = 0
    do {
      try scratch.store.forEachEntry { entry in
        guard var record = (try? entry.record()).flatMap(Record.init(json:)) else { return }
        nulls.add(record)
        if feed?.addsRaw == false { record[extra: .raw] = nil }
        environment.print(record.json.description)
        count += 1
      }
    } catch {
      throw .failure(error.description)
    }
    for note in nulls.notes { environment.say(note.printableLine) }
    let filtered =
      count == 0 && !hasFailed && feed?.filter != nil ? "; the feed's filter may have dropped them all" : ""
    environment.say(counted(count, "record") + filtered)
    if hasFailed { throw .failure() }
  }
}
