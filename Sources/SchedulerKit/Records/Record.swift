import PluginKit

/// What a feed, stream or input has emitted. It has a property for each key of a record's JSON.
public struct Record: Equatable, Sendable, CustomStringConvertible {
  /// What has happened to the item.
  public struct Change: RawRepresentable, Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
    public static let added: Change = "added"
    public static let changed: Change = "changed"
    public static let removed: Change = "removed"
    public static let unchanged: Change = "unchanged"

    public let rawValue: String

    public init(rawValue: String) { self.rawValue = rawValue }
    public init(stringLiteral value: String) { rawValue = value }

    public var description: String { rawValue }
  }

  /// The whole record, as a sink writes it.
  public let json: JSON
  /// The name under which its subscriber acknowledges records.
  var consumer: String?

  /// A record from its JSON, as for a test. A key that is missing reads as nil, empty or 0.
  public init(json: JSON) { self.json = json }

  /// The record's place in the journal, which rises across all streams and restarts.
  public var seq: Int { json["seq"].int ?? 0 }
  /// The feed, input or stream from which it was read.
  public var stream: String { json["stream"].text ?? "" }
  /// The feed or input where it began.
  public var feed: String { json["feed"].text ?? "" }
  public var plugin: String? { json["plugin"].text }
  /// What it is, such as `article` or `error`, and so what its `data` holds.
  public var kind: String { json["kind"].text ?? "" }
  public var change: Change { Change(rawValue: json["change"].text ?? "") }
  /// The text that identifies the item within its feed.
  public var id: String { json["id"].text ?? "" }
  /// The time of the poll.
  public var fetchedAt: Instant { Instant(json["fetchedAt"]) ?? Instant(unixSeconds: 0) }
  public var title: String? { json["title"].text }
  public var url: String? { json["url"].text }
  public var summary: String? { json["summary"].text }
  public var author: String? { json["author"].text }
  public var image: String? { json["image"].text }
  /// The item's own date.
  public var publishedAt: Instant? { Instant(json["publishedAt"]) }
  public var tags: [String] { json["tags"].array?.compactMap(\.text) ?? [] }
  /// Everything else, which each plugin describes.
  public var data: JSON { json["data"] }

  /// The value of `forEach`, if the feed has one.
  public var each: JSON? { json.object?["each"] }
  /// The id of the record that led to this one, as through a dependent call.
  public var parent: String? { json["parent"].text }
  /// The record as it was before, if the feed has `previous: true`.
  public var previous: Record? { json["previous"].object.map { Record(json: .object($0)) } }
  /// The item as the service sent it, if the feed has `raw: true`.
  public var raw: JSON? { json.object?["raw"] }
  /// What has changed, if the feed has `diff: true`.
  public var diff: JSON? { json.object?["diff"] }

  public var description: String { json.description }

  /// Decodes `data`. A `DecodingError` names the key that is missing or of the wrong type.
  public func data<Value: Decodable>(as type: Value.Type) throws -> Value {
    try JSONValueDecoder(value: data, codingPath: []).decode(type)
  }

  public static func == (left: Record, right: Record) -> Bool { left.json == right.json }
}
