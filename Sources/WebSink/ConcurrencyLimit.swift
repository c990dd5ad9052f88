import Platform

/// Lets a limited number of threads do something at once. The others wait, and go in the order in which they came.
struct ConcurrencyLimit: Sendable {
  private let limit: Int
  private let counts = Locked((arrived: 0, finished: 0))

  init(_ limit: Int) { self.limit = limit }

  func run<Value, Failure>(_ work: () throws(Failure) -> Value) throws(Failure) -> Value {
    let position = counts.withLock {
      $0.arrived += 1
      return $0.arrived
    }
    counts.wait { position <= $0.finished + limit ? true : nil }
    defer { counts.withLock { $0.finished += 1 } }
    return try work()
  }
}
