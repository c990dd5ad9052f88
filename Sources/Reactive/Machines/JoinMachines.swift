/// One value of each upstream.
package struct Joined<Value> {
  package let values: [Value]
  /// The index of the value that caused this output.
  package let lead: Int
}

/// Emits the latest value of each upstream whenever one emits, once all have.
package struct CombineLatest<Value>: Machine {
  package typealias Held = Value

  private let ports: Int

  package init(ports: Int) { self.ports = ports }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Joined<Value>] {
    memory[cell: port] = value
    guard let before = memory.cells(0..<port), let after = memory.cells(port + 1..<ports) else { return [] }
    return [Joined(values: before + [value] + after, lead: port)]
  }
}

/// Emits each value of the first upstream with the latest of the others. Its values wait until all have one.
package struct WithLatestFrom<Value>: Machine {
  package typealias Held = Value

  private let ports: Int

  package init(ports: Int) { self.ports = ports }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Joined<Value>] {
    if port > 0 {
      memory[cell: port] = value
    } else if memory.length(ofQueue: 0) == 0, let others = memory.cells(1..<ports) {
      return [Joined(values: [value] + others, lead: 0)]
    } else {
      memory.append(value, toQueue: 0)
    }
    return wake(at: now, memory)
  }

  /// Its only wait is due at once. It lets a long queue be emitted in several batches.
  package func deadline(since start: Instant) -> Instant? { start }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Joined<Value>] {
    memory.waitingSince = nil
    let waiting = memory.length(ofQueue: 0)
    guard waiting > 0, let others = memory.cells(1..<ports) else { return [] }
    let count = min(waiting, type(of: memory).batchSize)
    if count < waiting { memory.waitingSince = now }
    return (0..<count).compactMap { _ in memory.popFirst(fromQueue: 0) }.map { Joined(values: [$0] + others, lead: 0) }
  }
}

/// Emits the nth values of all upstreams together.
package struct Zip<Value>: Machine {
  package typealias Held = Value

  private let ports: Int

  package init(ports: Int) { self.ports = ports }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Joined<Value>] {
    memory.append(value, toQueue: port)
    return wake(at: now, memory)
  }

  /// Its only wait is due at once. It lets long queues be emitted in several batches, which is needed when an edit has
  /// removed the upstream that they waited for.
  package func deadline(since start: Instant) -> Instant? { start }

  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Joined<Value>] {
    let complete = (0..<ports).lazy.map(memory.length).min() ?? 0
    let count = min(complete, type(of: memory).batchSize)
    memory.waitingSince = count < complete ? now : nil
    return (0..<count).compactMap { _ in
      let values = (0..<ports).compactMap(memory.popFirst)
      return values.count == ports ? Joined(values: values, lead: 0) : nil
    }
  }
}
