import Foundation
import Reactive

// As in Combine, these actions need not be `Sendable`, so one that is written in a view model can set its properties.

extension DispatchQueue: FoundationScheduler {
  public func schedule(_ action: @escaping () -> Void) {
    let action = Unchecked(action)
    async { action.value() }
  }
}

extension OperationQueue: FoundationScheduler {
  public func schedule(_ action: @escaping () -> Void) {
    let action = Unchecked(action)
    addOperation { action.value() }
  }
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
