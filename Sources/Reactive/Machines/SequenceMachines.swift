/// Drops a value that equals the last one to pass.
package struct RemoveDuplicates<Value>: Machine {
  package typealias Held = Value

  private let areEqual: (Value, Value) -> Bool

  package init(by areEqual: @escaping (Value, Value) -> Bool) { self.areEqual = areEqual }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    if let last = memory[cell: 0], areEqual(last, value) { return [] }
    memory[cell: 0] = value
    return [value]
  }
}

/// Folds each value into a state, and emits the state. Where `next` gives nil, the value is skipped.
package struct Scan<Input, State>: Machine {
  package typealias Held = State

  private let initial: State
  private let next: (State, Input) -> State?

  package init(_ initial: State, next: @escaping (State, Input) -> State?) {
    self.initial = initial
    self.next = next
  }

  package func receive(_ input: Input, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [State] {
    guard let state = next(memory[cell: 0] ?? initial, input) else { return [] }
    memory[cell: 0] = state
    return [state]
  }
}

/// Skips the first values.
package struct DropFirst<Value>: Machine {
  package typealias Held = Value

  private let count: Int

  package init(_ count: Int) { self.count = count }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    memory.count += 1
    return memory.count > count ? [value] : []
  }
}

/// Passes the first values, and no others.
package struct Prefix<Value>: Machine {
  package typealias Held = Value

  private let count: Int

  package init(_ count: Int) { self.count = count }

  package func receive(_ value: Value, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Value] {
    guard memory.count < count else { return [] }
    memory.count += 1
    return [value]
  }
}
