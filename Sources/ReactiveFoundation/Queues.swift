import Foundation
import Reactive

extension DispatchQueue: FoundationScheduler {
  public func schedule(_ action: @escaping @Sendable () -> Void) { async(execute: action) }
}

extension OperationQueue: FoundationScheduler {
  public func schedule(_ action: @escaping @Sendable () -> Void) { addOperation(action) }
}

extension SchedulerOptions {
  /// The arguments of `DispatchQueue.async`. Other schedulers ignore them.
  public init(qos: DispatchQoS = .unspecified, flags: DispatchWorkItemFlags = [], group: DispatchGroup? = nil) {
    let settings = Unchecked((qos: qos, flags: flags, group: group))
    self.init(apply: { scheduler in
      guard let queue = scheduler as? DispatchQueue else { return scheduler }
      return CustomQueue { action in
        queue.async(group: settings.value.group, qos: settings.value.qos, flags: settings.value.flags, execute: action)
      }
    })
  }
}

/// A scheduler that hands its actions to a closure.
final class CustomQueue: FoundationScheduler {
  private let enqueue: @Sendable (@escaping @Sendable () -> Void) -> Void

  init(_ enqueue: @escaping @Sendable (@escaping @Sendable () -> Void) -> Void) { self.enqueue = enqueue }

  func schedule(_ action: @escaping @Sendable () -> Void) { enqueue(action) }
}
