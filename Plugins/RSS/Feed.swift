import Formats
import PluginKit

/// A feed in any dialect, as it was read.
struct Feed {
  static let entryLimit = 100_000

  private let title: String?
  private var entries: [Entry] = []
  /// By its index, each entry that the first release read differently, as that release read it.
  private var formerEntries: [Int: Entry] = [:]

  /// The title is copied into every record, so a long one is cut.
  init(title: String?) { self.title = title.map { String($0.unicodeScalars.prefix(500)) } }

  static func check(entryCount: Int) throws(FormatError) {
    if entryCount > entryLimit { throw FormatError("the feed has more than \(entryLimit) entries", isLimit: true) }
  }

  /// Adds the entry that `read` gives. If a correction has touched it, `read` is called again without corrections.
  mutating func addEntry(_ read: (inout Corrections) -> Entry) {
    var corrections = Corrections()
    entries.append(read(&corrections))
    guard corrections.wereApplied else { return }
    corrections = Corrections(areOn: false)
    formerEntries[entries.count - 1] = read(&corrections)
  }

  /// An entry with nothing in it becomes an error of the page.
  var page: Page {
    // Ids come from the former reading, so that no correction changes one.
    var identified = entries
    for (index, former) in formerEntries { identified[index] = former }
    let identities = identified.map(EntryIdentity.init)
    let ids = EntryIdentity.ids(of: identities)
    var page = Page()
    page.items.reserveCapacity(entries.count)
    for index in entries.indices {
      guard !identified[index].isEmpty else {
        page.errors.append(FetchError(.decoding, "entry \(index + 1) of the feed has no id, link, title, date or text"))
        continue
      }
      let id = ids[index]
      var item = entries[index].item(id: id, source: title)
      if formerEntries[index] != nil {
        item.formerReading = identified[index].item(id: id, source: title)
      }
      item.ignoresDateChanges = entries[index].isDatedByUpdate
      item.otherIDs = { [identity = identities[index]] in identity.otherIDs(than: id) }
      page.items.append(consume item)
    }
    return page
  }
}
