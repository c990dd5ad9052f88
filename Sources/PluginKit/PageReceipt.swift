import Platform

/// Tells a source whether a page has been stored, so that it can acknowledge the page's messages to their sender.
package final class PageReceipt: Sendable {
  private let action: Locked<(@Sendable (Bool) -> Void)?>

  /// - Parameter action: is called exactly once, on any thread, and must not block. It gets true once the page's
  ///   records, ids and checkpoint are committed. It gets false if they will not be, or if that is unknown.
  package init(_ action: @escaping @Sendable (_ isStored: Bool) -> Void) { self.action = Locked(action) }

  /// A page that is dropped on its way, as when its poll is cancelled, has not been stored.
  deinit { settle(isStored: false) }

  /// Only the first call counts.
  package func settle(isStored: Bool) { action.withLock { $0.take() }?(isStored) }
}
