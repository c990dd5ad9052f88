import Hashing
import Platform
import Store

/// The tables that the engine keeps in the store. These names are part of the state's format.
enum Tables {
  /// A row for each feed that has rows of its own, so that those of a feed that is gone can be found.
  static let catalog = Owner(subject: Digest(of: "catalog").low, part: 0)
  /// A row for each input, by name.
  static let inputs = Owner(subject: Digest(of: "inputs").low, part: 0)
  /// Requests that wait for the node that owns their feed or input.
  static let mail = Owner(subject: Digest(of: "mail").low, part: 0)
  /// A row for each feed that a command has paused, by name.
  static let pausedFeeds = Owner(subject: Digest(of: "paused feeds").low, part: 0)
  /// The changes to values of `forEach.from` that wait for the nodes that poll them: see `ValueKeeper`.
  static let valueNotices = Owner(subject: Digest(of: "value notices").low, part: 0)

  /// What nodes tell each other: see `NodeAnnouncements`.
  static let noticeboard = Owner(subject: Digest(of: "noticeboard").low, part: 0)
  /// A row for each node whose wall clock has been set: see `ClockSteps`.
  static let clocks = Owner(subject: Digest(of: "clock steps").low, part: 0)
  /// The owners of which a replay has its own copy: see `ReplayStore`.
  static let replayCopies = Owner(subject: Digest(of: "replay").low, part: 0)

  /// The rows of one feed.
  struct Feed {
    let subject: UInt64

    init(name: String) { subject = Digest(of: "feed:" + name).low }

    /// A `FeedMemory` for each value of `forEach`, by its digest.
    var memories: Owner { Owner(subject: subject, part: 0) }

    func seen(each: Digest) -> Seen { Seen(subject: subject, each: each) }
  }

  /// The ids that one value of a feed has seen, by their digests.
  struct Seen {
    /// Ids in the last complete poll, or seen since: see `PresentIDs`.
    let present: Owner
    /// Ids that have left the feed. These rows expire.
    let gone: Owner
    /// The records, where `removed`, `previous` or `unchanged` needs them.
    let records: Owner

    fileprivate init(subject: UInt64, each: Digest) {
      let base = each.low & ~3
      present = Owner(subject: subject, part: base | 1)
      gone = Owner(subject: subject, part: base | 2)
      records = Owner(subject: subject, part: base | 3)
    }

    var all: [Owner] { [present, gone, records] }
  }
}
