/// Emits the last value once none has come for a while.
package struct Debounce<Value>: Machine {
  package typealias Held = Value

  package static var holdsValuesOnlyWhileWaiting: Bool { true }

  private let quiet: Duration

  package init(for quiet: Duration) { self.quiet = quiet }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    memory[cell: 0] = value
    memory.waitingSince = now
    return []
  }

  package func deadline(since start: Instant) -> Instant? { start + quiet }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    memory.waitingSince = nil
    return memory.takeCell(0).map { [$0] } ?? []
  }
}

/// Emits a value at once, and then at most one in each interval: the latest, or the first.
package struct Throttle<Value>: Machine {
  package typealias Held = Value

  package static var holdsValuesOnlyWhileWaiting: Bool { true }

  private let interval: Duration
  private let keepsLatest: Bool

  package init(for interval: Duration, latest: Bool = true) {
    self.interval = interval
    keepsLatest = latest
  }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    guard memory.waitingSince != nil else {
      memory.waitingSince = now
      return [value]
    }
    if keepsLatest || memory[cell: 0] == nil { memory[cell: 0] = value }
    return []
  }

  package func deadline(since start: Instant) -> Instant? { start + interval }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    let held = memory.takeCell(0)
    memory.waitingSince = held == nil ? nil : now
    return held.map { [$0] } ?? []
  }
}

/// A value with the time at which it came.
package struct Arrival<Value> {
  package let time: Instant
  package let value: Value

  package init(_ value: Value, at time: Instant) {
    self.value = value
    self.time = time
  }
}

/// Emits each value a while after it came.
package struct Delay<Value>: Machine {
  package typealias Held = Arrival<Value>

  private let interval: Duration

  package init(for interval: Duration) { self.interval = interval }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    memory.append(Arrival(value, at: now), toQueue: 0)
    if memory.waitingSince == nil { memory.waitingSince = now }
    return []
  }

  package func deadline(since start: Instant) -> Instant? { start + interval }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    var due: [Value] = []
    while memory.length(ofQueue: 0) > 0 {
      if let next = memory.first(inQueue: 0) {
        if next.time != memory.waitingSince || due.count == type(of: memory).batchSize {
          memory.waitingSince = next.time
          return due
        }
        due.append(next.value)
      }
      memory.removeFirst(fromQueue: 0)
    }
    memory.waitingSince = nil
    return due
  }
}

/// Gathers values into a batch, which ends when it is full or its time is up. No batch is empty.
package struct Collect<Value>: Machine {
  package typealias Held = Value

  package static var holdsValuesOnlyWhileWaiting: Bool { true }

  private let count: Int?
  private let end: (Instant) -> Instant?

  /// - Parameter end: when a batch ends, given when its first value came.
  package init(count: Int?, until end: @escaping (Instant) -> Instant? = { _ in nil }) {
    self.count = count
    self.end = end
  }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [[Value]] {
    memory.append(value, toQueue: 0)
    if let count, memory.length(ofQueue: 0) >= count { return wake(at: now, memory) }
    if memory.waitingSince == nil { memory.waitingSince = now }
    return []
  }

  package func deadline(since start: Instant) -> Instant? { end(start) }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [[Value]] {
    memory.waitingSince = nil
    let batch = memory.popAll(fromQueue: 0)
    return batch.isEmpty ? [] : [batch]
  }
}
