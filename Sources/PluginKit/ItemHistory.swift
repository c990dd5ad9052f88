/// An id under which an item may have been seen in an earlier poll.
package struct OtherID: Equatable, Sendable {
  package let id: String
  /// Whether another item may have had this id too. It then counts only if the content that was seen is this item's.
  package let needsSameContent: Bool

  package init(_ id: String, needsSameContent: Bool) {
    self.id = id
    self.needsSameContent = needsSameContent
  }
}

/// Lists an item's other ids. It is a function because they are needed only for an item that seems new or changed.
package typealias OtherIDs = @Sendable () -> [OtherID]

/// What helps change detection to know an item again. It is no part of the item's value, so it never differs.
struct ItemHistory: Equatable, Sendable {
  var ignoresDateChanges = false
  /// One item or none. It is a list because a struct cannot hold itself.
  var formerReading: [Item] = []
  var otherIDs: OtherIDs?

  static func == (left: ItemHistory, right: ItemHistory) -> Bool { true }
}

extension Item {
  /// Whether `publishedAt` is only the time of the last update. A new time alone does not make the item `changed`.
  package var ignoresDateChanges: Bool {
    get { history.ignoresDateChanges }
    set { history.ignoresDateChanges = newValue }
  }

  /// The item as the first release read it, if that differs. A stored hash that matches it means "unchanged".
  package var formerReading: Item? {
    get { history.formerReading.first }
    set { history.formerReading = newValue.map { [$0] } ?? [] }
  }

  package var otherIDs: OtherIDs? {
    get { history.otherIDs }
    set { history.otherIDs = newValue }
  }
}
