import Hashing
import Store

/// The tables that each sink keeps in the state. The raw values are part of its format.
package enum SinkRows: UInt64 {
  /// A `Cursor.Stored` under the node's name, or under no name where one cursor serves all.
  case cursors = 0
  /// A socket consumer's last ack under its name.
  case consumers = 1
  /// Which node delivers.
  case claim = 2
  /// The names that a sink with a checkpoint read for its latest write, under its cursor's key.
  case namesOfLastWrite = 3
  /// An empty row under the cursor's key, while `health` has last said that the sink is failing.
  case failing = 4
  /// How often the sink has refused the record that it is trying, under its cursor's key.
  case refusals = 5
  /// An empty row for each record that was given up, under its cursor's key, a zero and its `seq`.
  case undeliverable = 6
  /// Those records themselves, under the same keys. They are apart so that counting them reads little.
  case undeliverableRecords = 7
  /// The entries of the Atom feeds that a web sink has served, under the names of their streams.
  case atomFeeds = 8
  /// A `StoredWait` under the cursor's key.
  case wait = 9

  /// The tables whose rows belong to a cursor, and go when it goes.
  static let keyedByCursor: [SinkRows] = [.cursors, .namesOfLastWrite, .failing, .refusals, .wait]
  /// The tables whose keys begin with that of a cursor. Their rows expire by themselves.
  static let prefixedByCursor: [SinkRows] = [.undeliverable, .undeliverableRecords]

  /// The names that each sink reads, under the sink's name.
  static let sinkList = Owner(subject: Digest(of: "sinks").low, part: 0)
  /// When each sink that is set aside left the configuration, under the sink's name.
  static let setAside = Owner(subject: Digest(of: "sinks").low, part: 1)
  /// What `pause` and `resend` have asked of each sink. See `SinkOrders`.
  static let orders = Owner(subject: Digest(of: "sinks").low, part: 2)
  /// The name that a renamed sink's rows are stored under, under its present name.
  static let storedNames = Owner(subject: Digest(of: "sinks").low, part: 3)
  /// The present name of each feed or stream that was renamed, under its old one. See `FormerNames`.
  static let formerNames = Owner(subject: Digest(of: "sinks").low, part: 4)

  /// - Parameter sink: its `storedName`.
  package func owner(_ sink: String) -> Owner { Owner(subject: Digest(of: "sink:" + sink).low, part: rawValue) }
}
