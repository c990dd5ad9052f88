import AtomPlugin
import Delivery
import HTTPServer
import Hashing
import Platform
import Store

/// Serves `/feeds/NAME.atom`.
///
/// Each name's entries are stored, so that they stay when the journal is trimmed. They are brought up to date at each
/// request, and before the journal drops a record that they have not seen.
struct AtomFeeds: Sendable {
  private static let prefix = "/feeds/"
  private static let suffix = ".atom"
  private static let bytesReadAtOnce = 8 << 20

  let context: ServerContext

  static func serves(_ path: String) -> Bool { path.hasPrefix(prefix) && path.hasSuffix(suffix) }

  /// - Parameter names: those that the sink reads.
  func reply(to request: WebRequest, names: Set<String>) throws(WebRefusal) -> WebReply {
    let name = String(request.path.dropFirst(Self.prefix.count).dropLast(Self.suffix.count))
    guard names.contains(name) else {
      throw WebRefusal(
        404, "the sink \(context.sink) does not read \(name.quoted)\(name.suggestion(among: names.sorted()))")
    }
    let document: Bytes
    do {
      document = try entries(of: name).document(title: name, link: nil, identity: name)
    } catch {
      throw WebRefusal(503, error.description)
    }
    let tag = "\"\(Digest(of: document).hex)\""
    // The header may list several tags, and a proxy that compresses puts `W/` before ours.
    let isKnown = request.headers["if-none-match"].map { $0 == "*" || $0.holds(tag) } ?? false
    var reply = WebReply(
      status: isKnown ? 304 : 200, text: isKnown ? "" : document.text,
      contentType: "application/atom+xml; charset=utf-8")
    reply.headers["ETag"] = tag
    return reply
  }

  /// Brings the name's stored entries up to date from the journal, and returns them.
  func entries(of name: String) throws(StoreError) -> AtomEntries {
    let store = context.store
    let owner = SinkRows.atomFeeds.owner(context.storedName)
    let key = Bytes(name.utf8)
    let row = try store.rows(of: owner, keys: [key]).first ?? nil
    var entries = row.flatMap { AtomEntries(stored: $0.value) } ?? AtomEntries()
    let head = try store.head()
    let storedSeq = entries.seq
    while entries.seq < head {
      let records = try store.read(after: entries.seq, streams: [name], maxBytes: Self.bytesReadAtOnce).entries
      guard !records.isEmpty else { break }
      entries.add(records.map(SinkRecord.init), limit: AtomEntries.usualLimit)
    }
    guard entries.seq > storedSeq else { return entries }
    let updated = Row(entries.stored)
    try store.update(owner, key: key) { current in
      // Another request may have stored its entries meanwhile. Those that reach further stay.
      current.flatMap { AtomEntries(stored: $0.value) }?.seq ?? 0 > entries.seq ? current : updated
    }
    return entries
  }
}
