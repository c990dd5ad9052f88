/// Asks for one page of the stored records.
///
/// The reply has `head` and `records`, oldest first. With `last` it also has `before`, and otherwise `after`: the value
/// with which to ask for the next page, or null if there is none. A page ends early if it takes long or grows large.
package struct HistoryRequest: StateRequest {
  package static let name = "history"
  package static let kind = RequestKind.query
  package static var keys: [RequestKey<Self>] {
    [
      .optional("from", \.from, .streamNames),
      .optional("id", \.id, .text),
      .optional("since", \.since, .text),
      .optional("filter", \.filter, .text),
      .optional("search", \.search, .text),
      .optional("last", \.last, .count),
      .optional("before", \.before, .count),
      .optional("after", \.after, .count),
    ]
  }

  /// Stream names or globs. Nil is all that the client may read.
  package var from: [String]?
  package var id: String?
  /// A duration back from now, or a date or time.
  package var since: String?
  /// A jq expression that a record must satisfy.
  package var filter: String?
  /// Words that must all be in the title, summary or data.
  package var search: String?
  /// Only this many of the newest records that match.
  package var last: Int?
  /// Only records with a lower `seq`.
  package var before: Int?
  /// Only records with a higher `seq`.
  package var after: Int?

  /// The sink through which the request came, whose client may read only that sink's names. No client can set it.
  package var sink: String?

  package init() {}
}
