/// One thing that a source gives. The engine makes a record of it when it is new or has changed.
public struct Item: Equatable, Sendable {
  public var kind: String
  public var id: String
  public var title: String?
  /// An absolute URL.
  public var url: String?
  public var summary: String?
  public var author: String?
  /// An absolute URL.
  public var image: String?
  public var publishedAt: Instant?
  public var tags: [String]
  public var data: JSONObject
  /// The item as the service sent it, for `raw: true`.
  public var raw: JSON
  var history = ItemHistory()

  public init(
    kind: String, id: String, title: String? = nil, url: String? = nil, summary: String? = nil,
    author: String? = nil, image: String? = nil, publishedAt: Instant? = nil, tags: [String] = [],
    data: JSONObject = [:], raw: JSON = .null
  ) {
    self.kind = kind
    self.id = id
    self.title = title
    self.url = url
    self.summary = summary
    self.author = author
    self.image = image
    self.publishedAt = publishedAt
    self.tags = tags
    self.data = data
    self.raw = raw
  }

  /// Every field but `raw`, as a record shows it.
  package var fields: JSONObject {
    [
      "kind": .string(kind), "id": .string(id), "title": JSON(title), "url": JSON(url), "summary": JSON(summary),
      "author": JSON(author), "image": JSON(image), "publishedAt": JSON(publishedAt?.iso8601),
      "tags": .array(tags.map(JSON.string)), "data": .object(data),
    ]
  }
}
