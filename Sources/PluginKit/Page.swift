/// What one request of a poll gave.
public struct Page: Sendable {
  public var items: [Item]
  /// Faults of single items. Each costs that item, and goes to `errors`.
  public var errors: [FetchError]
  /// The next poll's `context.cursor`, if this poll completes. The last one given counts.
  public var cursor: JSON?
  /// On a poll's last page: there is more to read, and the next poll gets this as `context.position`.
  /// Such a poll is not complete, so the cursor stays.
  public var position: JSON?
  /// What the user should know although nothing has failed. Each distinct text is logged once for the feed.
  package var warnings: [String] = []
  /// Whether the list may have items that this poll will not read. If so, the poll reports no item as `removed`.
  package var isListCutShort = false
  /// A cursor that is stored in the same commit as this page's records, even if the poll then fails or is killed.
  /// This page's `position` is stored with it.
  package var checkpoint: JSON?
  /// Is told when this page has been stored. The next page may be asked for before that.
  package var receipt: PageReceipt?

  public init(_ items: [Item] = [], errors: [FetchError] = [], cursor: JSON? = nil, position: JSON? = nil) {
    self.items = items
    self.errors = errors
    self.cursor = cursor
    self.position = position
  }

  /// Maps each element of a reply. Nil skips an element, and an error costs that element alone.
  public init(_ elements: [JSON], each item: (JSON) throws(FetchError) -> Item?) {
    self.init()
    items.reserveCapacity(elements.count)
    for element in elements {
      do {
        guard var made = try item(element) else { continue }
        if made.raw.isNull { made.raw = element }
        items.append(made)
      } catch {
        errors.append(error)
      }
    }
  }
}
