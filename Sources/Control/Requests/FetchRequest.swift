/// Polls a feed now, within its budget. It is answered once the poll is queued.
package struct FetchRequest: ControlRequest {
  package static let name = "fetch"
  package static let kind = RequestKind.change
  package static var keys: [RequestKey<Self>] {
    [.required("feed", \.feed, .text), .optional("each", \.each, .anyValue)]
  }

  package var feed = ""
  /// One value of the feed's `forEach`, or that value's key. Nil polls all of them.
  package var each: JSON?

  package init() {}

  package init(feed: String, each: JSON? = .none) {
    self.feed = feed
    self.each = each
  }
}
