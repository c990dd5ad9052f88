import Hashing
import Platform
import PluginKit

/// The newest entries of an Atom feed. Records change them, and they can be stored as bytes.
package struct AtomEntries {
  private struct Entry {
    let seq: Int
    /// The `<entry>` element.
    let xml: Bytes
  }

  package static let usualLimit = 50
  /// The first of the stored bytes. It tells them from the checkpoint of another kind of sink with the same name.
  private static let format = -1

  /// The `seq` of the last record that was taken in.
  package private(set) var seq = 0
  /// When the entries last changed, in milliseconds since 1970.
  private var updated = 0
  private var entries: [Digest: Entry] = [:]

  package init() {}

  package init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard reader.number() == Self.format, let seq = reader.number(), let updated = reader.number() else { return nil }
    self.seq = seq
    self.updated = updated
    while let id = reader.digest(), let seq = reader.number(), let xml = reader.counted() {
      entries[id] = Entry(seq: seq, xml: Bytes(xml))
    }
  }

  package var stored: Bytes {
    var bytes = Bytes()
    for number in [Self.format, seq, updated] { bytes.append(number: number) }
    for (id, entry) in newestFirst {
      bytes += id.bytes
      bytes.append(number: entry.seq)
      bytes.append(counted: entry.xml)
    }
    return bytes
  }

  /// Takes in records in the order of their `seq`s, and keeps the newest `limit` entries.
  package mutating func add(_ records: some BidirectionalCollection<SinkRecord>, limit: Int) {
    var seen: Set<Digest> = []
    var added = 0
    // From the newest back, since of a large batch only the last few stay.
    for record in records.reversed() where added < limit {
      guard let json = try? record.json() else { continue }
      let id = AtomEntry.id(of: json)
      // After `resend`, an older record may come for an entry.
      guard seen.insert(id).inserted, entries[id]?.seq ?? 0 <= record.seq else { continue }
      if json["change"] == "removed" {
        entries[id] = nil
      } else {
        entries[id] = Entry(seq: record.seq, xml: AtomEntry.xml(of: json, storedAt: record.time))
        added += 1
      }
      updated = max(updated, record.time)
    }
    seq = max(seq, records.last?.seq ?? 0)
    for (id, _) in newestFirst.dropFirst(limit) { entries[id] = nil }
  }

  /// The whole feed.
  /// - Parameter identity: what the feed's own id is made from.
  package func document(title: String, link: String?, identity: String) -> Bytes {
    var xml = XMLWriter()
    xml.append(markup: #"<?xml version="1.0" encoding="utf-8"?>"# + "\n")
    xml.append(markup: #"<feed xmlns="http://www.w3.org/2005/Atom">"# + "\n")
    xml.element("id", text: Digest(of: identity).urn)
    xml.element("title", text: title)
    xml.element("updated", text: Instant(unixMilliseconds: updated).iso8601)
    if let link { xml.element("link", attribute: "href", link) }
    // An entry without an author of its own needs the feed's.
    xml.author(title)
    return xml.bytes + newestFirst.flatMap(\.value.xml) + "</feed>\n".utf8
  }

  private var newestFirst: [(key: Digest, value: Entry)] { entries.sorted { $0.value.seq > $1.value.seq } }
}
