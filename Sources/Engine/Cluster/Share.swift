import Configuration
import Hashing
import Platform
import Store
import Streams

/// The part of a configuration's work that is this node's.
///
/// Work falls into units: everything upstream of a stream that holds state is one, and each other feed, or value of a
/// `forEach`, is its own. Units hash into buckets, and nodes lease buckets.
struct Share {
  /// All the work, as on a single machine.
  static let all = Share()

  /// The buckets that this node holds, or nil for all.
  private var held: Set<Int>?
  /// For each name that shares a unit with others, the name by which that unit is hashed.
  private var units: [String: String] = [:]

  private init() {}

  init(of configuration: Configuration, buckets: Set<Int>) {
    held = buckets
    units = Self.units(of: configuration)
  }

  /// Whether this node runs a stream or an input.
  func owns(name: String) -> Bool { held?.contains(bucket(name: name)) ?? true }

  func owns(feed: String, each: Digest) -> Bool { held?.contains(bucket(feed: feed, each: each)) ?? true }

  /// What each node holds. The number of feeds is unknown for a node that runs another configuration.
  static func status(of nodes: [ClusterNode], _ configuration: Configuration) -> JSON {
    let share = Share(of: configuration, buckets: [])
    var feeds: [Int: Int] = [:]
    for feed in configuration.feeds {
      for value in feed.values { feeds[share.bucket(feed: feed.name, each: value.digest), default: 0] += 1 }
    }
    var rows = JSONObject()
    for node in nodes {
      let count = node.buckets.reduce(0) { $0 + feeds[$1, default: 0] }
      rows[rows[node.label] == nil ? node.label : "\(node.label)#\(rows.count)"] = [
        "buckets": JSON(node.buckets.count),
        "feeds": node.fingerprint == configuration.fingerprint.hex ? JSON(count) : .null,
        "configuration": .string(String(node.fingerprint.prefix(8))), "self": .bool(node.isSelf),
      ]
    }
    return .object(rows)
  }

  private func bucket(name: String) -> Int { Cluster.bucket(of: Digest(of: units[name] ?? name).low) }

  private func bucket(feed: String, each: Digest) -> Int {
    units[feed] != nil ? bucket(name: feed) : Cluster.bucket(of: Digest(of: feed).followed(by: each).low)
  }

  private static func units(of configuration: Configuration) -> [String: String] {
    var sources = Dictionary(configuration.streams.map { ($0.name, $0.sources) }) { first, _ in first }
    // Every feed can put records on `health` and `errors`, and every stream on `errors`.
    sources[BuiltInStream.health] = configuration.feeds.map(\.name)
    sources[BuiltInStream.errors] = configuration.feeds.map(\.name) + configuration.streams.map(\.name)
    var groups: [Set<String>] = []
    for stream in configuration.streams where StreamGraph.holdsState(stream) {
      var group: Set<String> = []
      var unvisited = [stream.name]
      while let name = unvisited.popLast() {
        if group.insert(name).inserted { unvisited += sources[name] ?? [] }
      }
      let joined = groups.partition { !$0.isDisjoint(with: group) }
      group.formUnion(groups[joined...].joined())
      groups.replaceSubrange(joined..., with: [group])
    }
    return Dictionary(groups.flatMap { group in group.min().map { first in group.map { ($0, first) } } ?? [] }) {
      first, _ in first
    }
  }
}
