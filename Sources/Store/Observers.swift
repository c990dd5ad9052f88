import Platform

/// Callbacks, each of which stays until its token is released.
package final class Observers: Sendable {
  private final class Token: Sendable {
    let observers: Observers

    init(_ observers: Observers) { self.observers = observers }

    deinit {
      // Returned, so that what the callback holds is released outside the lock.
      _ = observers.callbacks.withLock { [id = ObjectIdentifier(self)] callbacks in
        callbacks.firstIndex { $0.id == id }.map { callbacks.remove(at: $0) }
      }
    }
  }

  /// In the order in which they were added, so that a run on the virtual clock can be repeated exactly.
  private let callbacks = Locked<[(id: ObjectIdentifier, call: @Sendable () -> Void)]>([])

  package init() {}

  package func add(_ callback: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    let token = Token(self)
    callbacks.withLock { $0.append((ObjectIdentifier(token), callback)) }
    return token
  }

  package func notify() {
    for callback in callbacks.current { callback.call() }
  }
}
