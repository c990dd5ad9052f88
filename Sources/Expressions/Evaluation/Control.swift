import JSONValue

/// `left | right`
final class Pipe: Node, @unchecked Sendable {
  private let left: Node
  private let right: Node

  init(_ left: Node, _ right: Node) {
    self.left = left
    self.right = right
    super.init(at: left.offset, children: [left, right], usesInput: left.usesInput)
  }

  override var keysRead: Set<String>? { left.keysRead }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try left.results(input, context) { try right.results($0, context, emit) }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    guard var value = try left.one(input, context) else { return nil }
    return try right.update(&value, level: 0, context) ? value : nil
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    try context.run.step()
    return try left.update(&value, level: level, context) && right.update(&value, level: level, context)
  }
}

/// `first, second, …`; with no parts, `empty`.
final class Comma: Node, @unchecked Sendable {
  private let parts: [Node]

  init(_ parts: [Node]) {
    self.parts = parts
    super.init(at: parts.first?.offset ?? 0, children: parts, isSingle: parts.isEmpty)
  }

  override var keysRead: Set<String>? { parts.keysRead }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    for part in parts { try part.results(input, context, emit) }
  }

  override func one(_ input: JSON, _ context: Context) -> JSON? { nil }
}

/// `if condition then … else … end`
final class Conditional: Node, @unchecked Sendable {
  private let condition: Node
  private let ifTrue: Node
  private let ifFalse: Node

  init(_ condition: Node, then ifTrue: Node, else ifFalse: Node, at offset: Int) {
    self.condition = condition
    self.ifTrue = ifTrue
    self.ifFalse = ifFalse
    super.init(at: offset, children: [condition, ifTrue, ifFalse])
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try condition.values(input.value, context) { try ($0.isTruthy ? ifTrue : ifFalse).results(input, context, emit) }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try branch(input, context)?.one(input, context)
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let branch = try branch(value, context) else { return false }
    return try branch.update(&value, level: level, context)
  }

  private func branch(_ input: JSON, _ context: Context) throws -> Node? {
    try context.run.step()
    return try condition.one(input, context).map { $0.isTruthy ? ifTrue : ifFalse }
  }
}

/// `left or right`, which a true `left` settles, and `left and right`, which a false one does.
final class Junction: Node, @unchecked Sendable {
  private let left: Node
  private let right: Node
  private let settling: Bool

  init(_ left: Node, _ right: Node, settledBy settling: Bool, at offset: Int) {
    self.left = left
    self.right = right
    self.settling = settling
    super.init(at: offset, children: [left, right])
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try left.values(input.value, context) { left in
      if left.isTruthy == settling { return try emit(Traced(.bool(settling))) }
      try right.values(input.value, context) { try emit(Traced(.bool($0.isTruthy))) }
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    guard let left = try left.one(input, context) else { return nil }
    return left.isTruthy == settling ? .bool(settling) : try right.one(input, context).map { .bool($0.isTruthy) }
  }
}

/// `left // right`
final class Alternative: Node, @unchecked Sendable {
  private let left: Node
  private let right: Node

  init(_ left: Node, _ right: Node, at offset: Int) {
    self.left = left
    self.right = right
    super.init(at: offset, children: [left, right])
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    var found = false
    try left.results(input, context) { result in
      guard result.value.isTruthy else { return }
      found = true
      try emit(result)
    }
    if !found { try right.results(input, context, emit) }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    if let value = try left.one(input, context), value.isTruthy { return value }
    return try right.one(input, context)
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    if left is Identity, value.isTruthy { return true }
    return try super.update(&value, level: level, context)
  }
}

/// `try body catch handler`, and `body?`
final class Try: Node, @unchecked Sendable {
  /// Making and throwing an error takes as long as this many steps.
  static let catchCost = 16

  private let body: Node
  private let handler: Node?

  init(_ body: Node, handler: Node?, at offset: Int) {
    self.body = body
    self.handler = handler
    super.init(at: offset, children: [body] + (handler.map { [$0] } ?? []), usesInput: body.usesInput)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    // What follows the `try` runs inside `emit`, and its errors are not the body's.
    var isInBody = true
    do {
      try body.results(input, context) {
        isInBody = false
        try emit($0)
        isInBody = true
      }
    } catch let failure as Failure where isInBody {
      try context.run.spend(Self.catchCost)
      try handler?.results(Traced(failure.value), context, emit)
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    do { return try body.one(input, context) } catch let failure as Failure {
      try context.run.spend(Self.catchCost)
      return try handler?.one(failure.value, context)
    }
  }
}

/// `label $name | body`
final class Label: Node, @unchecked Sendable {
  private let id: Int
  private let body: Node

  init(id: Int, body: Node, at offset: Int) {
    self.id = id
    self.body = body
    super.init(at: offset, children: [body])
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    let inner = context.binding(id, to: .null)
    let frame = try inner.frame(id)
    do {
      try body.results(input, inner, emit)
    } catch let signal as Break.Signal where signal.label == ObjectIdentifier(frame) {
      try context.run.spend(Try.catchCost)
    }
  }
}

/// `break $name`
final class Break: Node, @unchecked Sendable {
  struct Signal: Error { let label: ObjectIdentifier }

  private let id: Int

  init(id: Int, at offset: Int) {
    self.id = id
    super.init(at: offset)
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    throw Signal(label: ObjectIdentifier(try context.frame(id)))
  }
}
