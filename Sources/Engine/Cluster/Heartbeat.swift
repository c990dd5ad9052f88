import Platform
import PluginKit
import Store

/// What a node tells the shared store each second.
package struct Heartbeat: Equatable, Sendable {
  package struct Reply: Sendable {
    let membership: Membership
    let announcements: NodeAnnouncements

    package init(membership: Membership, announcements: NodeAnnouncements) {
      self.membership = membership
      self.announcements = announcements
    }
  }

  /// The configuration with which the node takes and renews leases. It is nil if the node only watches.
  package var joinedFingerprint: String?
  /// Whether the node gives up all its leases first.
  package var leavesFirst = false
  package var fingerprintToAnnounce: String?
  package var namesToAnnounce: Set<String>?

  func send(to store: any SharedStore, label: String, at now: Instant) throws(StoreError) -> Reply {
    if leavesFirst { try store.leave() }
    if let namesToAnnounce { try NodeAnnouncements.announce(names: namesToAnnounce, in: store, at: now) }
    if let fingerprintToAnnounce { try NodeAnnouncements.announce(fingerprint: fingerprintToAnnounce, in: store) }
    if namesToAnnounce != nil { try store.wake() }
    let membership =
      if let joinedFingerprint { try store.heartbeat(label: label, fingerprint: joinedFingerprint) } else {
        Membership(leases: [], surplus: [], nodes: try store.nodes())
      }
    // Read the announcements after the nodes, so that they include what each of those nodes announced before it joined.
    return Reply(membership: membership, announcements: try NodeAnnouncements(in: store))
  }
}
