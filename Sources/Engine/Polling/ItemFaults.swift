import PluginKit

/// Limits what one poll reports about single items, so that a broken list does not flood `errors` and the log.
struct ItemFaults {
  private static let mostErrors = 100

  private var errorCount = 0
  private var firstUnreported: FetchError?
  private var conflictCount = 0
  private var firstConflictingID: String?

  /// Counts the errors of a page, and returns those that are to be reported now.
  mutating func add(_ errors: [FetchError]) -> ArraySlice<FetchError> {
    let room = max(Self.mostErrors - errorCount, 0)
    errorCount += errors.count
    if firstUnreported == nil && errors.count > room { firstUnreported = errors[room] }
    return errors.prefix(room)
  }

  /// Counts items that were left out because an earlier, different item has their id.
  mutating func add(conflictingIDs ids: [String]) {
    conflictCount += ids.count
    firstConflictingID = firstConflictingID ?? ids.first
  }

  /// One error that stands for all those that were not reported.
  var remainder: FetchError? {
    guard let firstUnreported, errorCount > Self.mostErrors + 1 else { return firstUnreported }
    return FetchError(firstUnreported.kind, "\(errorCount - Self.mostErrors) more items could not be read")
  }

  /// A warning about the conflicting ids, if there were any.
  var notices: [String] {
    guard let id = firstConflictingID?.shortenedForMessage else { return [] }
    let others = conflictCount > 1 ? " (\(conflictCount) items are left out like this)" : ""
    return [
      "different items have the id '\(id)', so only the first is used\(others); choose a unique `id` under `fields`"
    ]
  }
}
