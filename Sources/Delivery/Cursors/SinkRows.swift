import Hashing
import Store

/// The tables that sinks keep in the state. The raw values are part of its format.
enum SinkRows: UInt64 {
  /// A `Cursor.Mark` under the node's name, or under no name where one cursor serves all.
  case cursors = 0
  /// A socket consumer's last ack under its name.
  case consumers = 1
  /// Which node delivers.
  case claim = 2

  /// The names that each sink reads, under the sink's name.
  static let roster = Owner(subject: Digest(of: "sinks").low, part: 0)

  func owner(_ sink: String) -> Owner { Owner(subject: Digest(of: "sink:" + sink).low, part: rawValue) }
}
