import Configuration
import Hashing
import Streams

/// How the feeds with `forEach.from` depend on other feeds and streams. It follows from the configuration alone.
struct FeedFamily {
  /// A feed with `forEach.from`.
  struct Child {
    let name: String
    let parent: String
    /// The parent's `was`.
    let formerParent: String?
    let table: ValueTable
    /// Its table under its `was`.
    let formerTable: ValueTable?
    /// The feeds whose records reach it: its parent, or those that its parent reads, directly or through streams.
    var origins: Set<String> = []
    /// Whether a stream with state lies between those feeds and this one.
    var readsState = false
  }

  private(set) var children: [String: Child] = [:]
  /// By feed or stream: the children that name it in `from`.
  private(set) var childrenByParent: [String: [Child]] = [:]
  /// By feed: the children that have it among their origins.
  private(set) var childrenByOrigin: [String: [Child]] = [:]
  /// The definitions of all origins.
  private(set) var origins: [String: FeedDefinition] = [:]
  /// By feed: a hash for each child that can be offered its items, which is one with no state on the way.
  private(set) var followers: [String: [UInt64]] = [:]
  /// The streams on those ways, in the file's order.
  private(set) var statelessStreams: [StreamDefinition] = []

  init() {}

  init(_ configuration: Configuration) {
    guard configuration.feeds.contains(where: { $0.parent != nil }) else { return }
    let feeds = Dictionary(configuration.feeds.map { ($0.name, $0) }) { first, _ in first }
    let streams = Dictionary(configuration.streams.map { ($0.name, $0) }) { first, _ in first }
    let stateless = streams.filter { !StreamGraph.holdsState($0.value) && !$0.value.isSuspended }
    var namesOnStatelessWays: Set<String> = []
    for feed in configuration.feeds {
      guard let parent = feed.parent else { continue }
      var child = Child(
        name: feed.name, parent: parent, formerParent: feeds[parent]?.was ?? streams[parent]?.was,
        table: ValueTable(feed: feed.name),
        formerTable: feed.was.map { ValueTable(feed: $0) })
      let upstream = Self.names(upFrom: parent, through: streams)
      child.origins = Set(upstream.filter { feeds[$0] != nil })
      child.readsState = upstream.contains { streams[$0] != nil && stateless[$0] == nil }
      add(child, feeds: feeds)

      // An edit of a stream on the way may let other items pass, so it makes the child a new follower.
      let way = Self.names(upFrom: parent, through: stateless)
      let hash = way.reduce(Digest(of: feed.name)) { $0.followed(by: stateless[$1]?.fingerprint ?? .emptyList) }
      for name in way where feeds[name] != nil { followers[name, default: []].append(hash.low) }
      namesOnStatelessWays.formUnion(way)
    }
    statelessStreams = configuration.streams.filter {
      namesOnStatelessWays.contains($0.name) && stateless[$0.name] != nil
    }
  }

  private mutating func add(_ child: Child, feeds: [String: FeedDefinition]) {
    children[child.name] = child
    childrenByParent[child.parent, default: []].append(child)
    for origin in child.origins {
      childrenByOrigin[origin, default: []].append(child)
      origins[origin] = feeds[origin]
    }
  }

  /// A name, and all that it reads by way of these streams.
  private static func names(upFrom start: String, through streams: [String: StreamDefinition]) -> [String] {
    var found: [String] = []
    var visited: Set<String> = []
    var unvisited = [start]
    while let name = unvisited.popLast() {
      guard visited.insert(name).inserted else { continue }
      found.append(name)
      unvisited += streams[name]?.sources ?? []
    }
    return found
  }
}

extension Configuration {
  /// See `PollRunner.feedsWithListedValues`.
  var feedsWithListedValues: Set<String>? {
    feeds.contains { $0.parent != nil } ? Set(feeds.filter { $0.parent == nil }.map(\.name)) : nil
  }
}
