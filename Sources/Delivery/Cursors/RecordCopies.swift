import Store

/// A server that stores its own copy of some records, as the web sink does for its Atom feeds.
package protocol RecordCopier: Sendable {
  /// Brings the copy up to date with the journal's head.
  func copyRecords() throws(StoreError)
}

/// Trims the journal, but has each `RecordCopier` update its copy first if a record that it lacks would be dropped.
struct RecordCopies: Sendable {
  var copiers: [any RecordCopier] = [] {
    didSet { copiedThrough = 0 }
  }
  /// Every copier has seen the records up to this `seq`.
  private var copiedThrough = 0

  /// Trims as `Store.trim` does, and returns the size that is left.
  mutating func trim(_ store: any Store, before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError)
    -> Int
  {
    guard !copiers.isEmpty, copiedThrough < floor else {
      return try store.trim(before: time, maxBytes: maxBytes, floor: floor, now: now)
    }
    // First drop only what has been copied. That usually frees enough, and then nothing need be copied now.
    let size = try store.trim(before: time, maxBytes: maxBytes, floor: copiedThrough, now: now)
    let oldest = try store.read(after: copiedThrough, streams: nil, maxBytes: 1).entries.first
    guard size > maxBytes || oldest.map({ $0.time < time }) == true else { return size }
    do {
      let head = try store.head()
      for copier in copiers { try copier.copyRecords() }
      copiedThrough = head
    } catch {
      // On a full disk only trimming can make room, so it must not wait for the copy.
      guard error.kind == .full else { throw error }
    }
    return try store.trim(before: time, maxBytes: maxBytes, floor: floor, now: now)
  }
}
