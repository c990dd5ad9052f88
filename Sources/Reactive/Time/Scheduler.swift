/// A clock, and an isolation domain that runs actions one at a time, in order. Any thread may call it.
public protocol Scheduler: AnyObject, Sendable {
  /// The wall clock, which may step.
  var now: Instant { get }
  /// A clock that never steps, and counts time asleep.
  var uptime: Duration { get }

  /// Runs the action after those already waiting, and never inside this call.
  func schedule(_ action: @escaping @Sendable () -> Void)

  /// Runs the action once `uptime` has advanced by `delay`.
  @discardableResult
  func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm

  /// Traps if the caller is not one of this scheduler's actions. By default it checks nothing.
  func assertIsCurrent()

  /// Whether the caller is one of this scheduler's actions. If not, or if that is not known, an operator such as
  /// `throttle` schedules a value that it could emit at once. By default it is true.
  var isCurrent: Bool { get }
}

/// An action that waits for its time. Releasing the alarm does not cancel it.
public struct Alarm: Cancellable, Sendable {
  private let onCancel: @Sendable () -> Void

  public init(cancel: @escaping @Sendable () -> Void) { onCancel = cancel }

  /// Releases the action. Unless it has begun, it never runs.
  public func cancel() { onCancel() }
}

extension Scheduler {
  public func assertIsCurrent() {}
  public var isCurrent: Bool { true }

  /// `schedule(after:_:)` for a caller that is on this scheduler, whose closure therefore need not be `Sendable`.
  @discardableResult
  public func after(_ delay: Duration, _ action: @escaping () -> Void) -> Alarm {
    assertIsCurrent()
    let action = Confined(action, to: self)
    return schedule(after: delay) { action.value() }
  }

  /// `schedule(_:)` for a caller that is on this scheduler, whose closure therefore need not be `Sendable`.
  public func soon(_ action: @escaping () -> Void) {
    assertIsCurrent()
    Confined(action, to: self).send { $0() }
  }
}
