import JSONValue

/// `$name`, bound within the expression.
final class Variable: Node, @unchecked Sendable {
  private let id: Int

  init(id: Int, at offset: Int) {
    self.id = id
    super.init(at: offset)
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? { try context.frame(id).value }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try emit(input.replaced(by: context.frame(id).value))
  }
}

/// What follows `as`: the ways to take a value apart into variables.
struct Pattern {
  /// One frame's value, found by indexing another's.
  struct Part {
    let source: Int
    let index: Node
    let target: Int
  }

  struct Shape {
    let whole: Int
    let parts: [Part]
  }

  /// It binds a value in exactly one way, or in none.
  let isSingle: Bool
  let keys: [Node]
  private let shapes: [Shape]
  private let variables: [Int]

  init(_ shapes: [Shape], variables: [Int]) {
    self.shapes = shapes
    self.variables = variables
    keys = shapes.flatMap { $0.parts.map(\.index) }
    isSingle = shapes.count == 1 && keys.allSatisfy { $0.isSingle }
  }

  /// For a pattern that `isSingle`.
  func bind(_ value: JSON, _ context: Context) throws -> Context? {
    try context.run.step()
    var context = context.binding(shapes[0].whole, to: value)
    for part in shapes[0].parts {
      guard let value = try part.index.one(context.frame(part.source).value, context) else { return nil }
      context = context.binding(part.target, to: value)
    }
    return context
  }

  /// Runs `body` with each binding. After an error there, the next shape is tried.
  func bind(_ value: JSON, _ context: Context, _ body: (Context) throws -> Void) throws {
    if isSingle { return try bind(value, context).map(body) ?? () }
    try context.run.spend(variables.count)
    let blank = variables.reduce(context) { $0.binding($1, to: .null) }
    for (place, shape) in shapes.enumerated() {
      do {
        return try bind(shape.parts[...], blank.binding(shape.whole, to: value), body)
      } catch is Failure where place < shapes.count - 1 {
        try context.run.spend(Try.catchCost)
      }
    }
  }

  private func bind(_ parts: ArraySlice<Part>, _ context: Context, _ body: (Context) throws -> Void) throws {
    guard let part = parts.first else { return try body(context) }
    try part.index.values(context.frame(part.source).value, context) {
      try bind(parts.dropFirst(), context.binding(part.target, to: $0), body)
    }
  }
}

/// `source as pattern | body`
final class Binding: Node, @unchecked Sendable {
  private let source: Node
  private let pattern: Pattern
  private let body: Node

  init(_ source: Node, as pattern: Pattern, body: Node, at offset: Int) {
    self.source = source
    self.pattern = pattern
    self.body = body
    super.init(
      at: offset, children: [source, body] + pattern.keys,
      isSingle: source.isSingle && pattern.isSingle && body.isSingle, usesInput: source.usesInput || body.usesInput)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try source.values(input.value, context) { value in
      try pattern.bind(value, context) { try body.results(input, $0, emit) }
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try bound(input, context).flatMap { try body.one(input, $0) }
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let inner = try bound(value, context) else { return false }
    return try body.update(&value, level: level, inner)
  }

  private func bound(_ input: JSON, _ context: Context) throws -> Context? {
    try context.run.step()
    return try source.one(input, context).flatMap { try pattern.bind($0, context) }
  }
}

/// A function that the expression defines.
final class Function: @unchecked Sendable {
  struct Parameter {
    let id: Int
    /// It is written `$name`, and takes each result of its argument in turn.
    let isValue: Bool
  }

  let parameters: [Parameter]
  /// Frames from this id on were declared after the function, which therefore cannot see them.
  let firstID: Int
  /// Nil while the parser reads it.
  var body: Node?

  init(parameters: [Parameter], firstID: Int) {
    self.parameters = parameters
    self.firstID = firstID
  }
}

/// A call of a function that the expression defines.
final class Call: Node, @unchecked Sendable {
  private unowned let function: Function
  private let arguments: [Node]

  init(_ function: Function, _ arguments: [Node], at offset: Int) {
    self.function = function
    self.arguments = arguments
    let valuesAreSingle = zip(function.parameters, arguments).allSatisfy { !$0.isValue || $1.isSingle }
    super.init(
      at: offset, children: arguments, isSingle: valuesAreSingle && function.body?.isSingle == true, usesInput: true)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    context.run.place = offset
    try bind(from: 0, input.value, context, into: context.before(function.firstID)) {
      try function.body?.results(input, $0, emit)
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try bound(input, context).flatMap { try function.body?.one(input, $0) }
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let inner = try bound(value, context), let body = function.body else { return false }
    return try body.update(&value, level: level, inner)
  }

  private func bound(_ input: JSON, _ context: Context) throws -> Context? {
    var result: Context?
    try bind(from: 0, input, context, into: context.before(function.firstID)) { result = $0 }
    return result
  }

  private func bind(
    from place: Int, _ input: JSON, _ caller: Context, into inner: Context, _ body: (Context) throws -> Void
  ) throws {
    try caller.run.step()
    guard place < arguments.count else { return try body(inner) }
    let parameter = function.parameters[place]
    let argument = (arguments[place], caller)
    guard parameter.isValue else {
      return try bind(
        from: place + 1, input, caller, into: inner.binding(parameter.id, to: .null, argument: argument), body)
    }
    try arguments[place].values(input, caller) {
      try bind(from: place + 1, input, caller, into: inner.binding(parameter.id, to: $0, argument: argument), body)
    }
  }
}

/// The use of a function's parameter, which evaluates the argument among the caller's variables.
final class ParameterCall: Node, @unchecked Sendable {
  private let id: Int

  init(id: Int, at offset: Int) {
    self.id = id
    super.init(at: offset, isSingle: false, usesInput: true)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    guard let argument = try context.frame(id).argument else { return }
    try argument.node.results(input, argument.context, emit)
  }
}
