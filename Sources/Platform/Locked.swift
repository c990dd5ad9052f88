import Glibc

/// A value that threads share under a lock.
///
/// It stands on a pthread mutex because the thread sanitizer reports false races under `Synchronization.Mutex`.
@usableFromInline package final class Locked<Value>: @unchecked Sendable {
  @usableFromInline @exclusivity(unchecked) var value: Value
  @usableFromInline let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)
  @usableFromInline let changed = UnsafeMutablePointer<pthread_cond_t>.allocate(capacity: 1)

  package init(_ value: sending Value) {
    self.value = value
    pthread_mutex_init(mutex, nil)
    var attributes = pthread_condattr_t()
    pthread_condattr_init(&attributes)
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
    pthread_cond_init(changed, &attributes)
    pthread_condattr_destroy(&attributes)
  }

  deinit {
    pthread_cond_destroy(changed)
    pthread_mutex_destroy(mutex)
    changed.deallocate()
    mutex.deallocate()
  }

  /// Runs `body` under the lock, then wakes the threads in `wait`.
  @discardableResult
  @inlinable package func withLock<Result, Failure>(_ body: (inout Value) throws(Failure) -> Result) throws(Failure)
    -> Result
  {
    pthread_mutex_lock(mutex)
    defer {
      // Unlock first. Otherwise a woken thread would at once block again on the mutex.
      pthread_mutex_unlock(mutex)
      withExtendedLifetime(self) { _ = pthread_cond_broadcast(changed) }
    }
    return try body(&value)
  }

  /// Blocks until `take` gives a result, trying again after each `withLock`. Nil if the time runs out first.
  @discardableResult
  package func wait<Result>(atMost limit: Duration? = nil, for take: (inout Value) -> Result?) -> Result? {
    var deadline = (SystemClock.monotonic.now + min(max(limit ?? .zero, .zero), .seconds(Int32.max))).asTimespec
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    while true {
      if let result = take(&value) { return result }
      if limit == nil {
        pthread_cond_wait(changed, mutex)
      } else if pthread_cond_timedwait(changed, mutex, &deadline) == ETIMEDOUT {
        return take(&value)
      }
    }
  }
}

extension Locked where Value: Sendable {
  /// A copy of the value as it is now.
  @inlinable package var current: Value {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return value
  }
}
