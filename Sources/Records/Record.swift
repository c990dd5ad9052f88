import Hashing
import Platform
@_exported import PluginKit

/// What flows through streams into the journal. It has sixteen keys in a fixed order, and then any of `Extra`.
///
/// It is held as the mapping that expressions read, so a step need not convert it.
package struct Record: Equatable, Sendable {
  /// The keys that are always there. A case's raw value is its place.
  package enum Field: Int, CaseIterable, Sendable {
    case seq, stream, feed, plugin, kind, change, id, fetchedAt
    case title, url, summary, author, image, publishedAt, tags, data

    package var name: String { Record.names[rawValue] }
  }

  /// The keys that follow where they apply, in their order.
  package enum Extra: String, CaseIterable, Sendable {
    case each, parent, previous, raw, diff
  }

  package static let names = [
    "seq", "stream", "feed", "plugin", "kind", "change", "id", "fetchedAt",
    "title", "url", "summary", "author", "image", "publishedAt", "tags", "data",
  ]

  private static let fieldCount = Field.data.rawValue + 1

  private var members: JSONObject

  /// A record that is `added`. Its `seq` is null until a sink reads it.
  /// - Parameters:
  ///   - fetchedAt: as `Instant.iso8601Milliseconds` spells it.
  ///   - extras: members with the keys of `Extra`, in their order.
  package init(_ item: Item, feed: String, plugin: String?, fetchedAt: String, extras: [JSONObject.Pair] = []) {
    // Filled in place, because adding the extras to an array literal would allocate the members a second time.
    let all = [JSONObject.Pair](unsafeUninitializedCapacity: Self.fieldCount + extras.count) { buffer, count in
      var filled = 0
      @inline(__always) func add(_ key: String, _ value: consuming JSON) {
        buffer.initializeElement(at: filled, to: JSONObject.Pair(key, value))
        filled += 1
      }
      add("seq", .null)
      add("stream", .string(feed))
      add("feed", .string(feed))
      add("plugin", JSON(plugin))
      add("kind", .string(item.kind))
      add("change", .string(Change.added.rawValue))
      add("id", .string(item.id))
      add("fetchedAt", .string(fetchedAt))
      add("title", JSON(item.title))
      add("url", JSON(item.url))
      add("summary", JSON(item.summary))
      add("author", JSON(item.author))
      add("image", JSON(item.image))
      add("publishedAt", JSON(item.publishedAt?.iso8601))
      add("tags", .array(item.tags.map(JSON.string)))
      add("data", .object(item.data))
      for extra in extras { add(extra.key, extra.value) }
      count = filled
    }
    members = JSONObject(distinct: all)
  }

  /// Reads back the `journalBody` of a feed's record.
  package init(journalBody: Bytes) {
    let text = Bytes(#"{"seq":null,"stream":null,"#.utf8) + journalBody
    // The bytes have just been written from a record, so they can be read.
    self = Record(stored: text) ?? Record(Item(kind: "item", id: ""), feed: "", plugin: nil, fetchedAt: "")
    self[.stream] = self[.feed]
  }

  /// Reads back a record's `json`.
  package init?(json: JSON) {
    guard let members = json.object, members.count >= Self.fieldCount else { return nil }
    self.members = members
  }

  /// Reads back a record's `stored`.
  package init?(stored: some Collection<UInt8>) {
    guard let json = try? JSON(parsing: stored, maxDepth: JSON.ownDepth) else { return nil }
    self.init(json: json)
  }

  package var json: JSON { .object(members) }

  /// The record as the state keeps it.
  package var stored: Bytes { json.serialized }

  /// The record as the journal keeps it: from `"feed":` to the closing brace.
  package var journalBody: Bytes {
    var writer = JSONWriter(capacity: 4000)
    writeJournalBody(with: &writer)
    return writer.bytes
  }

  /// Makes `journalBody` the content of a writer, for a caller that writes many records with one buffer.
  package func writeJournalBody(with writer: inout JSONWriter) {
    writer.removeAll()
    writer.write(membersOf: members, from: Field.feed.rawValue)
    writer.write(mark: "}")
  }

  /// The digest of `content`, without making that list.
  package var contentDigest: Digest {
    var digest = Digest.emptyList
    for place in Field.title.rawValue...Field.data.rawValue {
      digest = digest.followed(by: Digest(of: members[valueAt: place]))
    }
    return digest
  }

  /// The values from `title` to `data`: what `watch` and `removeDuplicates` compare by default.
  package var content: JSON { .array((Field.title.rawValue...Field.data.rawValue).map { members[valueAt: $0] }) }

  package subscript(field: Field) -> JSON {
    get { members[valueAt: field.rawValue] }
    _modify { yield &members[valueAt: field.rawValue] }
  }

  package subscript(extra extra: Extra) -> JSON? {
    get { members.count > Self.fieldCount ? members[extra.rawValue] : nil }
    set {
      guard members.count > Self.fieldCount else {
        members[extra.rawValue] = newValue
        return
      }
      let values = Extra.allCases.map { ($0.rawValue, $0 == extra ? newValue : members[$0.rawValue]) }
      for (name, _) in values { members[name] = nil }
      for (name, value) in values { members[name] = value }
    }
  }

  package var id: String { self[.id].string ?? "" }

  package func with(_ change: Change) -> Record {
    var copy = self
    copy[.change] = .string(change.rawValue)
    return copy
  }
}

/// A record's `change`.
package enum Change: String, CaseIterable, Sendable {
  case added, changed, removed, unchanged
}
