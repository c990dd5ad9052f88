import Hashing
import PluginKit

/// The pages that a poll has read. It tells when a service repeats itself instead of ending its list.
struct PageHistory {
  private var locations: Set<ByteKey>
  private var contents: Set<Digest> = []
  /// A hash of the page that is being read.
  private var current: Digest?
  private var repeatsInARow = 0
  private var wasLastPageNew = false
  /// The id that an item gets when it is a whole body, which says nothing of its content.
  private let wholeBodyID: String

  init(startingAt start: PageLocation, wholeBodyID: String) {
    locations = [start.key]
    self.wholeBodyID = wholeBodyID
  }

  /// Whether the service has given nothing but its first page.
  var hasOnlyRepeats: Bool { contents.count == 1 && repeatsInARow > 0 }

  /// Adds the items of a page, or of one piece of a large page.
  mutating func add(_ piece: Page) {
    guard !piece.items.isEmpty || !piece.errors.isEmpty else { return }
    current = digest(of: piece).followed(by: current ?? Digest(of: ""))
  }

  /// Ends a page, and returns whether it repeats an earlier one. An empty page is neither new nor a repeat.
  mutating func endPage() -> Bool {
    wasLastPageNew = false
    guard let content = current.take() else { return false }
    wasLastPageNew = contents.insert(content).inserted
    repeatsInARow = wasLastPageNew ? 0 : repeatsInARow + 1
    return !wasLastPageNew
  }

  /// Whether the page that the last one points to is worth asking for.
  mutating func shouldFollow(_ next: PageLocation) -> Bool {
    // A scroll has one token for all its pages, so a known token is followed for as long as it gives new pages.
    guard locations.insert(next.key).inserted else { return wasLastPageNew }
    // One repeat proves nothing, because new items may have pushed the list down by a whole page.
    return repeatsInARow < 2
  }

  /// Ids are compared where they tell the items apart, since an item may hold a counter that differs in each reply.
  private func digest(of page: Page) -> Digest {
    let ids = page.items.map { Digest(of: $0.id) }
    let areIDsDistinct = Set(ids).count == ids.count && page.items.first?.id != wholeBodyID
    let items = areIDsDistinct ? ids : page.items.map { Digest(of: .object($0.fields)) }
    return (items + page.errors.map { Digest(of: $0.message) }).reduce(Digest(of: "")) { $0.followed(by: $1) }
  }
}
