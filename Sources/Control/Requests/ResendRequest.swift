/// Has a sink deliver records again. It takes exactly one of `after`, `since` and `failed`.
///
/// It is answered once the order is stored. The reply's `records` says how many will be sent.
package struct ResendRequest: StateRequest {
  package static let name = "resend"
  package static let kind = RequestKind.change
  package static var keys: [RequestKey<Self>] {
    [
      .required("sink", \.sink, .text),
      .optional("after", \.after, .count),
      .optional("since", \.since, .text),
      .optional("failed", \.failed, .flag),
    ]
  }

  package var sink = ""
  /// The records after this `seq`.
  package var after: Int?
  /// The records stored since then: a duration back from now, or a date or time.
  package var since: String?
  /// The records that the sink gave up.
  package var failed: Bool?

  package init() {}
}
