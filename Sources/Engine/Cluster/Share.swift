import Configuration
import Hashing
import Platform
import Store
import Streams

/// The part of a configuration's work that is this node's.
///
/// Work hashes into buckets, and nodes lease buckets. Each feed, or value of a `forEach`, is polled by its own hash. A
/// stream that holds state forms a unit with all that it reads, directly or not. One node runs the streams and inputs of
/// a unit, and the records of the unit's feeds are forwarded to that node.
struct Share {
  /// All the work, as on a single machine.
  static let all = Share()

  /// Which records must be forwarded, and to which queues.
  private(set) var routes = ForwardingRoutes()

  /// The buckets that this node holds, or nil for all.
  private var held: Set<Int>?
  /// For each name that shares a unit with others, the name by which that unit is hashed.
  private var units: [String: String] = [:]
  /// A feed that listens is hashed by its address, so that the one node that opens the port has all its paths.
  private var listenAddresses: [String: String] = [:]

  private init() {}

  init(of configuration: Configuration, buckets: Set<Int>) {
    held = buckets
    units = Self.units(of: configuration)
    for feed in configuration.feeds { listenAddresses[feed.name] = feed.listenAddress }
    routes = ForwardingRoutes(configuration, units: units)
  }

  /// Equal among nodes that divide the work in the same way, and so may work at the same time.
  ///
  /// The first release polled a unit's feeds on the unit's node. Where that makes a difference, its nodes must take ours
  /// for ones with another configuration.
  static func fingerprint(of configuration: Configuration) -> String {
    let forwards = !Share(of: configuration, buckets: []).routes.queues.isEmpty
    return (forwards ? configuration.fingerprint.followed(by: Digest(of: "forwarding")) : configuration.fingerprint).hex
  }

  /// Whether this node has all the work.
  var isWhole: Bool { bucketCount == Cluster.buckets }

  var bucketCount: Int { held?.count ?? Cluster.buckets }

  /// Whether this node runs a stream or an input.
  func owns(name: String) -> Bool { held?.contains(bucket(name: name)) ?? true }

  func polls(feed: String, each: Digest) -> Bool { held?.contains(bucket(feed: feed, each: each)) ?? true }

  /// Whether this node runs the streams that read a feed's value.
  func owns(feed: String, each: Digest) -> Bool {
    units[feed] != nil ? owns(name: feed) : polls(feed: feed, each: each)
  }

  /// What each node holds. The number of feeds is unknown for a node that runs another configuration.
  static func status(of nodes: [ClusterNode], _ configuration: Configuration) -> JSON {
    let share = Share(of: configuration, buckets: [])
    let fingerprint = fingerprint(of: configuration)
    var feeds: [Int: Int] = [:]
    for feed in configuration.feeds {
      for value in feed.values { feeds[share.bucket(feed: feed.name, each: value.digest), default: 0] += 1 }
    }
    var rows = JSONObject()
    for node in nodes {
      let count = node.buckets.reduce(0) { $0 + feeds[$1, default: 0] }
      rows[rows[node.label] == nil ? node.label : "\(node.label)#\(rows.count)"] = [
        "buckets": JSON(node.buckets.count),
        "feeds": node.fingerprint == fingerprint ? JSON(count) : .null,
        "configuration": .string(String(node.fingerprint.prefix(8))), "self": .bool(node.isSelf),
      ]
    }
    return .object(rows)
  }

  private func bucket(name: String) -> Int { Cluster.bucket(of: Digest(of: units[name] ?? name).low) }

  private func bucket(feed: String, each: Digest) -> Int {
    if let address = listenAddresses[feed] { return Cluster.bucket(of: Digest(of: address).low) }
    return Cluster.bucket(of: Digest(of: feed).followed(by: each).low)
  }

  private static func units(of configuration: Configuration) -> [String: String] {
    let sources = Dictionary(configuration.streams.map { ($0.name, $0.sources) }) { first, _ in first }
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
