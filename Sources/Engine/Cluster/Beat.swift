import Platform
import PluginKit
import Store

/// One exchange of a node with the shared store: what it has to say, and what it learns.
struct Beat: Sendable {
  struct Answer: Sendable {
    let membership: Membership
    let board: NodeAnnouncements
  }

  let label: String
  let time: Instant
  /// Gives up all leases first.
  var leaves = false
  /// The fingerprint under which it takes and renews leases; nil if it only watches.
  var member: String?
  /// For the noticeboard.
  var newest: String?
  var names: Set<String>?

  func send(to store: any SharedStore) throws(StoreError) -> Answer {
    if leaves { try store.leave() }
    if let names { try NodeAnnouncements.post(names: names, in: store, at: time) }
    if let newest { try NodeAnnouncements.post(newest: newest, in: store) }
    if names != nil { try store.wake() }
    let membership =
      if let member { try store.heartbeat(label: label, fingerprint: member) } else {
        Membership(leases: [], surplus: [], nodes: try store.nodes())
      }
    // After the nodes, so that it has what each of them posted before joining.
    return Answer(membership: membership, board: try NodeAnnouncements(in: store))
  }
}
