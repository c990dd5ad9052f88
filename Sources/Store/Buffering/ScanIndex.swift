import Platform

/// What keeps repeated scans of an owner with many uncommitted changes cheap. It holds until the next commit ends.
final class ScanIndex {
  /// The keys that uncommitted changes give a row.
  var pending: SortedKeys
  /// From a key (nil is the start) to the end of a stretch of committed rows after it that changes have all covered.
  /// Without it, each pop of a queue would walk again over the rows popped before.
  private var covered: [Bytes?: Bytes] = [:]

  init(_ overlay: Overlay) { pending = SortedKeys(overlay.keys) }

  /// The first committed rows after `key` that no change covers.
  func uncoveredRows(
    of owner: Owner, in store: any Store, beneath overlay: Overlay, after key: Bytes?, limit: Int
  ) throws(StoreError) -> [(key: Bytes, row: Row)] {
    var found: [(key: Bytes, row: Row)] = []
    var cursor = key
    var stretch: [Bytes?] = []
    func endStretch() {
      for start in stretch { covered[start] = cursor }
      stretch.removeAll()
    }
    defer { endStretch() }
    var spare = 1
    while found.count < limit {
      while let end = covered[cursor] {
        stretch.append(cursor)
        cursor = end
      }
      let asked = min(limit - found.count, 1 << 20) + spare
      let page = try store.scan(owner, after: cursor, limit: asked)
      for item in page where found.count < limit {
        if case .some = overlay[item.key] {
          stretch.append(cursor)
        } else {
          endStretch()
          found.append(item)
        }
        cursor = item.key
      }
      if page.count < asked { break }
      spare = min(2 * spare, 1024)
    }
    return found
  }
}
