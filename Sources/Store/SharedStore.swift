/// A store that several nodes use at once, and that deals the buckets of work among them. Each instance is one node.
///
/// A node calls `heartbeat` each `Cluster.heartbeatInterval` and whenever it is woken. It loads a bucket's state after
/// it has gained the lease, and names the lease in each batch that writes that state. A lease ends when it is
/// released, or when another node takes the bucket from one that has been silent for too long. From then on no
/// commit under it succeeds, and the next holder sees every commit that did.
package protocol SharedStore: Store {
  /// Joins or stays in the cluster, and takes buckets that nobody holds, up to this node's fair share.
  func heartbeat(label: String, fingerprint: String) throws(StoreError) -> Membership

  /// Gives these up and wakes the nodes. A lease that has already ended is ignored.
  func release(_ leases: [Lease]) throws(StoreError)

  /// Gives up every lease and this node's share, until its next heartbeat. `close` does so too.
  func leave() throws(StoreError)

  /// The live nodes, the oldest first. Asking does not join.
  func nodes() throws(StoreError) -> [ClusterNode]

  /// Wakes every node, including this one, so that they look for forwarded requests.
  func wake() throws(StoreError)

  /// Calls `woken`, on any thread, until the result is released: after `wake`, when a node joins, releases or leaves,
  /// and whenever one of these may have been missed.
  func observeWakes(_ woken: @escaping @Sendable () -> Void) -> any AnyObject & Sendable
}

/// The figures that all nodes agree on.
package enum Cluster {
  package static let buckets = 256
  package static let heartbeatInterval = Duration.seconds(1)
  /// How long a node may be silent, by the database's clock, before its buckets go to others.
  package static let leaseTime = Duration.seconds(8)

  package static func bucket(of hash: UInt64) -> Int { Int(hash % UInt64(buckets)) }
}

/// A node's place in the cluster, as of one heartbeat.
package struct Membership: Sendable {
  /// All that the node holds, by bucket. No other node gets one within the lease time of the heartbeat's start.
  package var leases: [Lease]
  /// Those of `leases` beyond its fair share. It should stop their work, commit, and release them.
  package var surplus: [Lease]
  /// The live nodes, the oldest first.
  package var nodes: [ClusterNode]

  package init(leases: [Lease], surplus: [Lease], nodes: [ClusterNode]) {
    self.leases = leases
    self.surplus = surplus
    self.nodes = nodes
  }
}

/// One `run` on a shared store.
package struct ClusterNode: Equatable, Sendable {
  package let label: String
  /// Equal among nodes with the same configuration.
  package let fingerprint: String
  package let buckets: [Int]
  /// Whether it is the node that asked.
  package let isSelf: Bool

  package init(label: String, fingerprint: String, buckets: [Int], isSelf: Bool) {
    self.label = label
    self.fingerprint = fingerprint
    self.buckets = buckets
    self.isSelf = isSelf
  }
}
