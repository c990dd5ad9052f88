import Expressions

/// Why a poll, a call or a single item failed. It becomes a record on `errors`.
public struct FetchError: Error, Equatable, Sendable, CustomStringConvertible {
  /// The record's `data.type`.
  public enum Kind: String, CaseIterable, Sendable {
    case network, timeout, auth, quota, http, decoding, limit, expression, plugin

    /// What an HTTP status means when the plugin knows no better.
    public init(status: Int) {
      self = status == 401 || status == 403 ? .auth : status == 429 ? .quota : .http
    }
  }

  public var kind: Kind
  /// The cause, with the service's own words. The engine masks secrets in it.
  public var message: String
  public var status: Int?
  /// The id of the one item that it cost. That item is still in the feed, and so is not `removed`.
  public var itemID: String?

  public init(_ kind: Kind, _ message: String, status: Int? = nil) {
    self.kind = kind
    self.message = message
    self.status = status
  }

  package init(_ error: ExpressionError) { self.init(.expression, error.description) }

  package func of(item id: String) -> FetchError {
    var error = self
    error.itemID = id
    return error
  }

  public var description: String { message }
}
