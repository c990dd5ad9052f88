import JSONValue

/// A builtin that evaluates its arguments in its own way, given as a Swift function.
final class Generator: Node, @unchecked Sendable {
  typealias Body = @Sendable (_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Emit) throws -> Void

  private let arguments: [Node]
  private let body: Body

  init(_ arguments: [Node], isSingle: Bool? = false, usesInput: Bool? = true, at offset: Int, _ body: @escaping Body) {
    self.arguments = arguments
    self.body = body
    super.init(at: offset, children: arguments, isSingle: isSingle, usesInput: usesInput)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    context.run.place = offset
    try body(arguments, input, context, emit)
  }
}

/// The builtins that make, cut short or repeat a stream of results.
extension Builtin {
  /// `isSingle` and `usesInput` are nil where they follow from the arguments.
  static func generator(isSingle: Bool? = false, usesInput: Bool? = true, _ body: @escaping Generator.Body) -> Builtin {
    .node { Generator($0, isSingle: isSingle, usesInput: usesInput, at: $1, body) }
  }

  static var generators: Table {
    [
      ("range/1", .definition("range(0; f; 1)")),
      ("range/2", .definition("range(f; g; 1)")),
      ("range/3", generator(usesInput: nil, range)),
      ("limit/2", generator(usesInput: nil, limit)),
      ("skip/2", generator(usesInput: nil, skip)),
      ("first/1", generator(isSingle: true, usesInput: nil, first)),
      ("last/1", generator(isSingle: true, usesInput: nil, last)),
      (
        "nth/2",
        .definition(
          #"f as $n | if $n < 0 then error("nth doesn't support negative indices") else first(skip($n; g)) end"#)
      ),
      ("isempty/1", .definition("first((f | false), true)")),
      ("any/0", .definition("any(.[]; .)")),
      ("any/1", .definition("any(.[]; f)")),
      ("any/2", .definition("first(f | select(g) | true) // false")),
      ("all/0", .definition("all(.[]; .)")),
      ("all/1", .definition("all(.[]; f)")),
      ("all/2", .definition("any(f; g | not) | not")),
      ("IN/1", .definition(". as $wanted | any(f; . == $wanted)")),
      ("IN/2", .definition("any(f == g; .)")),
      (
        "repeat/1",
        generator { arguments, input, context, emit in while true { try arguments[0].results(input, context, emit) } }
      ),
      ("recurse/0", .node { _, offset in Descendants(at: offset) }),
      ("recurse/1", generator(recurse)),
      ("recurse/2", .definition("recurse(f | select(g))")),
      ("while/2", .definition("select(f) | recurse(g | select(f))")),
      ("until/2", generator(isSingle: nil, until)),
      ("combinations/0", generator(combinations)),
      ("combinations/1", .definition(". as $choices | [range(f) | $choices] | combinations")),
    ]
  }

  private static func range(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    try arguments[0].values(input.value, context) { from in
      try arguments[1].values(input.value, context) { to in
        try arguments[2].values(input.value, context) { by in
          try context.run.spend(from.cost + to.cost + by.cost)
          guard var next = from.double, let end = to.double, let stride = by.double else {
            throw Failure("Range bounds must be numeric")
          }
          while stride > 0 ? next < end : stride < 0 && next > end {
            try context.run.spend(1)
            try emit(Traced(JSON(computed: next)))
            next += stride
          }
        }
      }
    }
  }

  private static func limit(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    try arguments[0].values(input.value, context) { count in
      var left = try nonnegative(count, for: "limit", context.run)
      guard left > 0 else { return }
      try arguments[1].resultsUntilRefused(
        input, context,
        {
          try emit($0)
          left -= 1
          return left > 0
        })
    }
  }

  private static func skip(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    try arguments[0].values(input.value, context) { count in
      var left = try nonnegative(count, for: "skip", context.run)
      try arguments[1].results(input, context) {
        left -= 1
        if left < 0 { try emit($0) }
      }
    }
  }

  private static func nonnegative(_ count: JSON, for name: String, _ run: Run) throws -> Double {
    guard try run.compare(count, 0) >= 0 else { throw Failure("\(name) doesn't support negative count") }
    return try count.requireNumber()
  }

  private static func first(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    var first: Traced?
    try arguments[0].resultsUntilRefused(
      input, context,
      {
        first = $0
        return false
      })
    if let first { try emit(first) }
  }

  private static func last(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    var last: Traced?
    try arguments[0].results(input, context) { last = $0 }
    if let last { try emit(last) }
  }

  /// It loops where `next` has at most one result, so that a long chain needs no stack.
  private static func recurse(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    let next = arguments[0]
    try emit(input)
    guard next.isSingle else { return try next.results(input, context) { try recurse(arguments, $0, context, emit) } }
    var current = input
    while let following = try next.only(current, context) {
      try emit(following)
      current = following
    }
  }

  private static func until(_ arguments: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    let isDone = arguments[0]
    let next = arguments[1]
    guard isDone.isSingle, next.isSingle, input.path == nil else {
      return try isDone.values(input.value, context) { done in
        if done.isTruthy { return try emit(input) }
        try next.results(input, context) { try until(arguments, $0, context, emit) }
      }
    }
    var state = input.value
    var mark = (start: context.run.memoryLeft, last: context.run.memoryLeft)
    while let done = try isDone.one(state, context)?.isTruthy {
      if done { return try emit(Traced(state)) }
      try context.run.step()
      guard try next.update(&state, level: 0, context) else { return }
      try context.run.settle(since: &mark, keeping: state)
    }
  }

  private static func combinations(_: [Node], _ input: Traced, _ context: Context, _ emit: Node.Emit) throws {
    let choices = try input.value.isNull ? [] : input.value.elements(context.run).map { try $0.elements(context.run) }
    guard !choices.contains(where: \.isEmpty) else { return }
    var picks = [Int](repeating: 0, count: choices.count)
    while true {
      try context.run.allocate(elements: picks.count + 2)
      try emit(Traced(.array(zip(choices, picks).map { $0[$1] })))
      guard let turning = picks.indices.last(where: { picks[$0] + 1 < choices[$0].count }) else { return }
      picks[turning] += 1
      for later in turning + 1..<picks.count { picks[later] = 0 }
    }
  }
}

extension Node {
  /// The result of a node that `isSingle`, with its path.
  fileprivate func only(_ input: Traced, _ context: Context) throws -> Traced? {
    var result: Traced?
    try results(input, context) { result = $0 }
    return result
  }
}
