import Hashing
import Platform
import PluginKit
import Store

/// All ids that one instance has seen: those in its list, and those that have left it and are still remembered.
struct SeenIDs {
  /// Nil until they are read, and always for a source that runs on.
  var present: PresentIDs?
  /// Whether any id has ever left the list. Until then, the table of such ids is not read.
  var hasLostIDs: Bool

  private let goneTable: Owner
  private let store: BufferedStore
  /// The answers that the table of gone ids has given for the current page. It is nil between pages.
  private var gone: [Digest: SeenItem?]?
  private var pageTime = 0

  init(tables: Tables.Seen, store: BufferedStore, hasLostIDs: Bool) {
    goneTable = tables.gone
    self.store = store
    self.hasLostIDs = hasLostIDs
  }

  /// Reads all that is stored about the page's own ids, in at most two calls to the store.
  mutating func beginPage(_ page: HashedPage, at time: Instant) {
    pageTime = time.unixMilliseconds
    gone = [:]
    present?.prepare(for: page.hashes.lazy.map { $0.id })
    guard hasLostIDs else { return }
    var unknown: [Digest] = []
    for hashes in page.hashes where present?.find(hashes.id) == nil { unknown.append(hashes.id) }
    readGoneItems(unknown)
  }

  mutating func endPage() {
    present?.flush()
    gone = nil
  }

  /// What is stored about an id, and whether this poll has met it.
  mutating func find(_ id: Digest) -> (seen: SeenItem, isMet: Bool)? {
    if let found = present?.find(id) { return (found.seen, found.isMet) }
    return goneItem(id).map { ($0, false) }
  }

  mutating func goneItem(_ id: Digest) -> SeenItem? {
    guard hasLostIDs else { return nil }
    if gone?.index(forKey: id) == nil { readGoneItems([id]) }
    guard let answer = gone?[id] else { return nil }
    return answer
  }

  mutating func putGoneItem(_ item: StoredItem, expires: Int) {
    hasLostIDs = true
    store.put(goneTable, item.id.bytes, Row(item.seen.row, expires: expires))
    gone?.updateValue(item.seen, forKey: item.id)
  }

  mutating func removeGoneItem(_ id: Digest) {
    store.remove(goneTable, id.bytes)
    gone?.updateValue(nil, forKey: id)
  }

  private mutating func readGoneItems(_ ids: [Digest]) {
    for (id, row) in zip(ids, store.rows(goneTable, keys: ids.map(\.bytes))) {
      let seen = row.flatMap { $0.expires ?? .max > pageTime ? SeenItem(row: $0.value) : nil }
      gone?.updateValue(seen, forKey: id)
    }
  }
}
