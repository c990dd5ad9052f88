import Platform

/// A mutex for variables that stand beside it.
struct Lock {
  // A `Locked<Void>` would do, but the thread sanitizer takes an access to its empty value for one to the whole object.
  private let locked = Locked(false)

  func withLock<Result>(_ body: () -> Result) -> Result { locked.withLock { _ in body() } }
}
