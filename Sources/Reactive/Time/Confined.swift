/// A value that belongs to one scheduler, in a wrapper that any thread may hold.
///
/// Outside a chain of publishers, this is the only way in which something that is not `Sendable` crosses threads. It is
/// sound because a scheduler runs one action at a time and the value is touched only in those actions. The last holder
/// may release the value on any thread, so whatever its `deinit` would touch must have been let go on the scheduler before.
@usableFromInline package struct Confined<Value>: @unchecked Sendable {
  @usableFromInline let confinedValue: Value
  @usableFromInline let scheduler: any Scheduler

  @inlinable package init(_ value: Value, to scheduler: any Scheduler) {
    confinedValue = value
    self.scheduler = scheduler
  }

  /// Only for code that is running on the scheduler.
  @inlinable package var value: Value {
    scheduler.assertIsCurrent()
    return confinedValue
  }

  /// Runs `body` with the value, on its scheduler.
  @inlinable package func send(_ body: @escaping @Sendable (Value) -> Void) {
    scheduler.schedule { body(confinedValue) }
  }
}
