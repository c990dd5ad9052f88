/// What the gate needs to know of a request's sender: a feed, a dependent call or a webhook.
package struct RequestPolicy: Sendable {
  /// Tells this sender (and `forEach` value) from others, for a `Retry-After` that holds it alone.
  package var sender: String
  /// The sender without its `forEach` value. A feed's requests wait while too many of its replies are unread.
  package var feed: String
  /// The name of the plugin, whose budget applies. Nil for a webhook.
  package var plugin: String?
  package var timeout: Duration = .seconds(30)
  package var retry = RetryPolicy()
  /// The origins that the configuration names for this sender, as `WebAddress.origin` spells them.
  /// Any other came from fetched data: it gets no credentials, and no private address unless allowed.
  package var namedOrigins: [String] = []

  package init(sender: String, plugin: String?) {
    self.sender = sender
    self.plugin = plugin
    feed = sender
  }
}

package struct RetryPolicy: Equatable, Sendable {
  /// Tries in all, for one request.
  package var attempts: Int
  /// The first wait; each later one doubles.
  package var backoff: Duration

  package init(attempts: Int = 3, backoff: Duration = .seconds(1)) {
    self.attempts = attempts
    self.backoff = backoff
  }
}
