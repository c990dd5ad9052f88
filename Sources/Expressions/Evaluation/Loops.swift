import JSONValue

/// `reduce source as pattern (initial; next)`
final class Reduce: Node, @unchecked Sendable {
  private let source: Node
  private let pattern: Pattern
  private let initial: Node
  private let next: Node

  init(_ source: Node, as pattern: Pattern, initial: Node, next: Node, at offset: Int) {
    self.source = source
    self.pattern = pattern
    self.initial = initial
    self.next = next
    super.init(
      at: offset, children: [source, initial, next] + pattern.keys, isSingle: initial.isSingle,
      usesInput: source.usesInput || initial.usesInput)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try initial.results(input, context) { first in
      var state = first
      try fold(&state, over: input.value, level: 0, context)
      try emit(state)
    }
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    // Holding the input would make the first change copy it, each time round an enclosing `reduce`.
    let input = source.usesInput ? value : .null
    try context.run.step()
    guard try initial.update(&value, level: level, context) else { return false }
    var state = Traced(value.take())
    try fold(&state, over: input, level: level, context)
    value = state.value
    return true
  }

  private func fold(_ state: inout Traced, over input: JSON, level: Int, _ context: Context) throws {
    var mark = (start: context.run.memoryLeft, last: context.run.memoryLeft)
    try source.values(input, context) { value in
      try pattern.bind(value, context) { inner in
        try next.advance(&state, level: level, mayRetry: !pattern.isSingle, inner) { _ in }
      }
      try context.run.settle(since: &mark, keeping: state.value)
    }
  }
}

/// `foreach source as pattern (initial; next; extract)`
final class Foreach: Node, @unchecked Sendable {
  private let source: Node
  private let pattern: Pattern
  private let initial: Node
  private let next: Node
  private let extract: Node

  init(_ source: Node, as pattern: Pattern, initial: Node, next: Node, extract: Node, at offset: Int) {
    self.source = source
    self.pattern = pattern
    self.initial = initial
    self.next = next
    self.extract = extract
    super.init(
      at: offset, children: [source, initial, next, extract] + pattern.keys, isSingle: false,
      usesInput: source.usesInput || initial.usesInput)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try initial.results(input, context) { first in
      var state = first
      try source.values(input.value, context) { value in
        try pattern.bind(value, context) { inner in
          try next.advance(&state, level: 0, mayRetry: !pattern.isSingle, inner) {
            try extract.results($0, inner, emit)
          }
        }
      }
    }
  }
}

extension Node {
  /// Makes each result in turn a loop's state, or null if there is none.
  ///
  /// - Parameter mayRetry: An error leads to the next pattern, so it must not leave the state half changed.
  fileprivate func advance(_ state: inout Traced, level: Int, mayRetry: Bool, _ context: Context, _ emit: Emit) throws {
    if isSingle, state.path == nil, !mayRetry {
      if try update(&state.value, level: level, context) { try emit(state) } else { state.value = .null }
      return
    }
    var last = Traced(.null)
    try results(state, context) {
      try context.run.nest($0.value, levels: level)
      last = $0
      try emit($0)
    }
    state = last
  }
}
