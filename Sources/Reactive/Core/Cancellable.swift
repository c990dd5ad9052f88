import Synchronization

/// Work that can be called off. Cancelling twice is harmless.
public protocol Cancellable {
  func cancel()
}

/// A handle that cancels its work when it is told to, or when it is released. Any thread may do either.
public final class AnyCancellable: Cancellable, Hashable, @unchecked Sendable {
  /// Only the thread that sets `isCancelled` touches it.
  private var action: (() -> Void)?
  private let isCancelled = Atomic(false)

  public init(_ cancel: @escaping () -> Void) { action = cancel }
  public init(_ cancellable: some Cancellable) { action = cancellable.cancel }

  deinit { action?() }

  public func cancel() {
    if !isCancelled.exchange(true, ordering: .relaxed) { action.take()?() }
  }

  public static func == (left: AnyCancellable, right: AnyCancellable) -> Bool { left === right }
  public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

extension Cancellable {
  /// Keeps the work going for as long as the set holds it.
  public func store(in set: inout Set<AnyCancellable>) { set.insert(self as? AnyCancellable ?? AnyCancellable(self)) }

  /// Keeps the work going for as long as the collection holds it.
  public func store(in collection: inout some RangeReplaceableCollection<AnyCancellable>) {
    collection.append(self as? AnyCancellable ?? AnyCancellable(self))
  }
}
