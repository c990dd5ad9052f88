import Hashing
import PluginKit

/// Follows `cursor.value` over the pages of a poll, and decides how far the cursor may move without losing an item.
struct CursorTracker {
  /// The cursor that the poll started with, or `cursor.initial`.
  private let floor: CursorValue?
  private var highest: CursorValue?
  /// Set if an item has moved while the pages were read. The cursor then goes no further than this.
  private var ceiling: CursorValue?

  /// Whether no value so far was below the one before it.
  private var isAscending = true
  private var latest: CursorValue?
  /// The last value below `latest`. In an ascending list, every item up to this value has been read.
  private var settled: CursorValue?

  /// Each item's value, and the index in `pieces` of where it came first.
  private var firstSightings: [Digest: (value: JSON?, piece: Int)] = [:]
  /// For each page, or piece of a large page: the page's number, and the highest value at its end.
  private var pieces: [(page: Int, highest: CursorValue?)] = []

  init(cursor: JSON, floor: JSON) {
    self.floor = CursorValue(floor)
    highest = CursorValue(cursor)
  }

  /// Goes on from what `stored` gave when the last poll stopped at `maxPages`.
  init(resuming position: JSON, floor: JSON) {
    self.init(cursor: position["highest"], floor: floor)
    ceiling = CursorValue(position["ceiling"])
    isAscending = position["ascending"].bool ?? false
    latest = highest
    settled = CursorValue(position["settled"])
  }

  /// The tracker's part of a position.
  var stored: JSONObject {
    [
      "highest": highest?.value ?? .null, "ceiling": ceiling?.value ?? .null, "ascending": .bool(isAscending),
      "settled": settled?.value ?? .null,
    ]
  }

  /// The cursor once the whole list has been read.
  var afterWholeList: JSON? { (ceiling ?? highest)?.value }

  /// The cursor if the rest of the list cannot be read. Nil if it cannot move without skipping items.
  var afterPartOfList: JSON? {
    guard isAscending, var value = settled else { return nil }
    if let ceiling, value.isAbove(ceiling) { value = ceiling }
    return floor.map(value.isAbove) ?? true ? value.value : nil
  }

  mutating func add(_ value: CursorValue) {
    if let latest {
      if latest.isAbove(value) { isAscending = false }
      if value.isAbove(latest) { settled = latest }
    }
    latest = value
    if let floor, floor.isComparable(to: value), floor.isAbove(value) { return }
    if highest.map(value.isAbove) ?? true { highest = value }
  }

  /// Ends a page or a piece of one, and looks for items that have moved.
  ///
  /// An item that is edited after it was read comes again with a new value. The items behind it then move up by one, so
  /// one of them slips onto a page that has been read. The next poll must start again after the edited item's first page.
  /// - Parameter values: the value of each item, or nil if they are not known.
  mutating func endPiece(of items: [Item], values: [JSON]?, page: Int) {
    pieces.append((page, highest))
    for (index, item) in items.enumerated() {
      let id = Digest(of: item.id)
      guard let first = firstSightings[id] else {
        firstSightings[id] = (values?[index], pieces.count - 1)
        continue
      }
      let earlier = pieces[first.piece]
      guard earlier.page < page, first.value != values?[index], let safe = earlier.highest else { continue }
      if ceiling?.isAbove(safe) ?? true { ceiling = safe }
    }
  }
}
