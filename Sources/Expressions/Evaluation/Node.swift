import JSONValue

/// A value on its way through an expression, with its path from the input while a path is being asked for.
struct Traced {
  var value: JSON
  /// Nil if nobody asks, or if the value was computed and so lies at no path.
  var path: [JSON]?

  init(_ value: JSON, path: [JSON]? = nil) {
    self.value = value
    self.path = path
  }

  @inline(__always) func child(_ value: JSON, at key: @autoclosure () -> JSON, _ run: Run) throws -> Traced {
    guard let path else { return Traced(value) }
    try run.spend(2 + path.count)
    var longer: [JSON] = []
    longer.reserveCapacity(path.count + 1)
    longer += path
    longer.append(key())
    return Traced(value, path: longer)
  }

  /// As in jq, the path is kept if `other` is this very value, and not merely an equal one.
  func replaced(by other: JSON) -> Traced {
    Traced(other, path: value.isIdentical(to: other) ? path : nil)
  }
}

/// A part of a compiled expression. It never changes once the parser is done.
///
/// There are three ways to evaluate one. `each` is the general way. `one` and `update` are for nodes with at most one
/// result: the first needs no callbacks, and the second changes a value in place, which keeps `reduce` linear.
/// A subclass overrides `each`, `one` or both.
class Node: @unchecked Sendable {
  typealias Emit = (Traced) throws -> Void

  final let offset: Int
  /// It has at most one result.
  final let isSingle: Bool
  final let usesInput: Bool
  final let height: Int

  /// Unless told otherwise, a node is single if all of its children are, and uses its input if any does.
  init(at offset: Int, children: [Node] = [], isSingle: Bool? = nil, usesInput: Bool? = nil) {
    self.offset = offset
    self.isSingle = isSingle ?? children.allSatisfy { $0.isSingle }
    self.usesInput = usesInput ?? children.contains { $0.usesInput }
    height = children.reduce(0) { max($0, $1.height) } + 1
  }

  /// The value, if it is written out in the source.
  var constant: JSON? { nil }
  /// It is `.name`, or a chain of such.
  var isPartOfInput: Bool { false }
  /// The keys of that chain.
  var plainPath: [String]? { nil }
  /// The keys before the brackets, if it is such a chain or `.`, followed by `[]`.
  var iteratedPath: [String]? { nil }
  /// The keys of its input on which its results depend. Nil if they may depend on any.
  var keysRead: Set<String>? { usesInput ? nil : [] }

  func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    if let value = try one(input.value, context) { try emit(Traced(value)) }
  }

  func one(_ input: JSON, _ context: Context) throws -> JSON? {
    var result: JSON?
    try context.run.step()
    try each(Traced(input), context) { result = $0.value }
    return result
  }

  /// Replaces `value`, which lies `level` deep in another, with the result. False if there is none.
  func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let result = try one(value, context) else { return false }
    try context.run.nest(result, levels: level)
    value = result
    return true
  }

  /// Gives each result to `emit`, in the quickest way that keeps paths.
  final func results(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try context.run.step()
    guard isSingle, input.path == nil else { return try each(input, context, emit) }
    if let value = try one(input.value, context) { try emit(Traced(value)) }
  }

  final func values(_ input: JSON, _ context: Context, _ emit: (JSON) throws -> Void) throws {
    try context.run.step()
    guard isSingle else { return try each(Traced(input), context) { try emit($0.value) } }
    if let value = try one(input, context) { try emit(value) }
  }

  final func first(_ input: JSON, _ context: Context) throws -> JSON? {
    if isSingle { return try one(input, context) }
    var first: JSON?
    try resultsUntilRefused(
      Traced(input), context,
      {
        first = $0.value
        return false
      })
    return first
  }

  /// Gives results to `wantsMore` until it says no.
  final func resultsUntilRefused(_ input: Traced, _ context: Context, _ wantsMore: (Traced) throws -> Bool) throws {
    var hasStopped = false
    do {
      try results(input, context) {
        if try wantsMore($0) { return }
        hasStopped = true
        throw Enough()
      }
    } catch is Enough where hasStopped {}
  }

  /// All results, in an array.
  final func collect(_ input: JSON, _ context: Context) throws -> [JSON] {
    var elements: [JSON] = []
    try values(input, context) {
      try context.run.allocate(elements: 1)
      try context.run.nest($0)
      elements.append($0)
    }
    return elements
  }

  /// Gives the path of each result.
  final func paths(_ input: JSON, _ context: Context, _ emit: ([JSON]) throws -> Void) throws {
    try results(Traced(input, path: []), context) { result in
      guard let path = result.path else {
        context.run.place = offset
        throw Failure("Invalid path expression with result \(result.value.brief())")
      }
      try context.run.allocate(elements: path.count + 1)
      try emit(path)
    }
  }

  private struct Enough: Error {}
}

extension [Node] {
  /// The `keysRead` of nodes that all get the same input.
  var keysRead: Set<String>? {
    reduce(Set()) { keys, node in node.keysRead.flatMap { keys?.union($0) } }
  }
}

/// Where a node is evaluated: in which run, and among which variables.
struct Context {
  unowned(unsafe) let run: Run
  private var innermost: Frame?

  init(_ run: Run) { self.run = run }

  func binding(_ id: Int, to value: JSON, argument: (node: Node, context: Context)? = nil) -> Context {
    var inner = self
    inner.innermost = Frame(id: id, value: value, argument: argument, outer: innermost)
    return inner
  }

  /// The parser lets no name be used outside its frame, so there always is one.
  func frame(_ id: Int) throws -> Frame {
    var next = innermost
    var hops = 0
    while let frame = next {
      if frame.id == id {
        try run.spend(1 + hops >> 2)
        return frame
      }
      next = frame.outer
      hops = hops + 1
    }
    throw Failure("a variable has no value here")
  }

  /// Without the frames that were declared at or after `id`.
  func before(_ id: Int) -> Context {
    var outer = self
    while let frame = outer.innermost, frame.id >= id { outer.innermost = frame.outer }
    return outer
  }
}

/// The value of a variable, the argument of a function, or a label.
final class Frame {
  let id: Int
  let value: JSON
  let argument: (node: Node, context: Context)?
  let outer: Frame?

  init(id: Int, value: JSON, argument: (node: Node, context: Context)?, outer: Frame?) {
    self.id = id
    self.value = value
    self.argument = argument
    self.outer = outer
  }
}
