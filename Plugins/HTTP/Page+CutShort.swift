import PluginKit

extension Page {
  /// Marks the last page of a poll that has not read the whole list, and tells the user why.
  mutating func cutShort(_ reason: String) {
    isListCutShort = true
    warnings.append(reason + "; until then, no item is reported as removed")
  }

  /// The same, for a poll that stopped at a `maxPages` which the user has not set.
  mutating func cutShort(atDefaultOf maxPages: Int) {
    cutShort(
      "the poll stopped after \(maxPages) pages, the default of maxPages, but the list may go on. "
        + "Set maxPages to the number of pages that you want")
  }
}
