import Formats

/// What an element of a feed holds. Elements that compete for one field of the record each have their own case.
enum Meaning {
  case channel, entry, group, guid, link, enclosure, category, keywords
  case title, otherTitle, summary, otherSummary, plainSummary, content
  case author, creator, otherAuthor, name, email, source
  case published, otherDate, updated
  case media, thumbnail, image
}

/// Tells what elements mean, by their namespace, or by their prefix where the namespace is missing or misspelled.
struct Vocabulary {
  /// The prefix of the root, if the feed writes its own elements with one, as in `<r:rss>`.
  var rootPrefix: String?
  /// By the index of a name, its meaning if that has been looked up.
  private var known: [Meaning??] = []

  mutating func meaning(of element: XMLElement) -> Meaning? {
    let index = element.nameIndex
    while known.count <= index { known.append(nil) }
    if let meaning = known[index] { return meaning }
    let name = element.name
    let usual = name.namespace.flatMap { namespace in
      let bare = namespace.lowercased().drop { $0 != ":" }
      return Self.prefixes.first { bare.hasPrefix($0.namespace) }?.prefix
    }
    let prefix = usual ?? name.prefix.map { $0 == "atom" || $0 == rootPrefix ? "" : $0 + ":" } ?? ""
    let meaning = Self.meanings[(prefix + name.local).lowercased()]
    known[index] = .some(meaning)
    return meaning
  }

  private static let prefixes: [(namespace: String, prefix: String)] = [
    ("://www.w3.org/2005/atom", ""), ("://purl.org/atom/ns", ""), ("://purl.org/rss/1.0/modules/content", "content:"),
    ("://purl.org/rss/1.0/modules/", "module:"), ("://purl.org/rss/1.0", ""), ("://purl.org/dc/elements/", "dc:"),
    ("://purl.org/dc/terms", "dcterms:"), ("://search.yahoo.com/mrss", "media:"),
    ("://www.itunes.com/dtds/podcast", "itunes:"), ("://www.w3.org/1999/xhtml", "xhtml:"),
  ]

  private static let meanings: [String: Meaning] = [
    "channel": .channel, "item": .entry, "entry": .entry, "media:group": .group, "guid": .guid, "id": .guid,
    "link": .link, "enclosure": .enclosure, "category": .category, "dc:subject": .category,
    "itunes:keywords": .keywords, "media:keywords": .keywords,
    "title": .title, "dc:title": .otherTitle, "media:title": .otherTitle, "itunes:title": .otherTitle,
    "description": .summary, "summary": .summary, "dc:description": .otherSummary, "itunes:summary": .otherSummary,
    "itunes:subtitle": .plainSummary, "media:description": .plainSummary,
    "content": .content, "content:encoded": .content, "xhtml:body": .content, "fullitem": .content,
    "author": .author, "dc:creator": .creator, "itunes:author": .otherAuthor, "dc:author": .otherAuthor,
    "managingeditor": .otherAuthor, "source": .source, "name": .name, "email": .email,
    "pubdate": .published, "published": .published, "issued": .published, "dcterms:issued": .published,
    "dc:date": .otherDate, "date": .otherDate, "created": .otherDate, "dcterms:created": .otherDate,
    "updated": .updated, "modified": .updated, "dcterms:modified": .updated,
    "media:content": .media, "media:thumbnail": .thumbnail, "itunes:image": .image, "image": .image,
  ]
}
