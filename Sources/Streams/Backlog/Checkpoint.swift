/// A place in a stream at which records can wait in a backlog.
enum Checkpoint: Hashable, CustomStringConvertible {
  /// Where the records of a source enter the stream.
  case entrance(source: String)
  /// The same place, for records that came while the stream did not read that source.
  case missedEntrance(source: String)
  /// Where records leave the join, or a step that emits many records or emits them later.
  case exit(step: String)

  /// The stored form, such as `from a` or `after split`.
  var description: String {
    switch self {
    case .entrance(let source): "from \(source)"
    case .missedEntrance(let source): "missed \(source)"
    case .exit(let step): "after \(step)"
    }
  }

  init?(_ description: String) {
    let word = String(decoding: description.utf8.prefix { $0 != UInt8(ascii: " ") }, as: UTF8.self)
    let name = String(decoding: description.utf8.dropFirst(word.utf8.count + 1), as: UTF8.self)
    switch word {
    case "from": self = .entrance(source: name)
    case "missed": self = .missedEntrance(source: name)
    case "after": self = .exit(step: name)
    default: return nil
    }
  }
}
