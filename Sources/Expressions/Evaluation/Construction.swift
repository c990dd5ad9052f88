import JSONValue

/// A number, a string without `\(…)`, `[]`, `true`, `false` or `null`.
final class Literal: Node, @unchecked Sendable {
  private let value: JSON

  init(_ value: JSON, at offset: Int) {
    self.value = value
    super.init(at: offset)
  }

  override var constant: JSON? { value }
  override func one(_ input: JSON, _ context: Context) -> JSON? { value }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try emit(input.replaced(by: value))
  }
}

/// `[elements]`
final class ArrayConstruction: Node, @unchecked Sendable {
  private let elements: Node

  init(_ elements: Node, at offset: Int) {
    self.elements = elements
    super.init(at: offset, children: [elements], isSingle: true)
  }

  override var keysRead: Set<String>? { elements.keysRead }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.allocate(elements: 2)
    return .array(try elements.collect(input, context))
  }
}

/// `{key: value, …}`
final class ObjectConstruction: Node, @unchecked Sendable {
  private let members: [(key: Node, value: Node)]
  /// The keys, if all are written out and differ.
  private let names: [String]?
  /// The members of the form `.name + more`.
  private let extensions: [Operation?]

  init(_ members: [(key: Node, value: Node)], at offset: Int) {
    self.members = members
    let names = members.compactMap { $0.key.constant?.string }
    self.names = Set(names).count == members.count ? names : nil
    extensions = members.map { ($0.value as? Operation).flatMap { $0.isSum && $0.left.isPartOfInput ? $0 : nil } }
    super.init(at: offset, children: members.flatMap { [$0.key, $0.value] })
  }

  override var keysRead: Set<String>? { members.flatMap { [$0.key, $0.value] }.keysRead }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try complete(JSONObject(), from: 0, input.value, context, emit)
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    guard names != nil else { return try super.one(input, context) }
    var value = input
    return try update(&value, level: 0, context) ? value : nil
  }

  /// The sums are made last, once the input is let go, so that a loop of `{list: (.list + [$x]), …}` copies nothing.
  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let names else { return try super.update(&value, level: level, context) }
    try context.run.step()
    try context.run.allocate(members: names.count + 1)
    context.run.noteSharing()
    var built: [JSONObject.Pair] = []
    var addends: [(place: Int, sum: Operation, more: JSON)] = []
    built.reserveCapacity(names.count)
    for place in names.indices {
      var node = members[place].value
      if let sum = extensions[place] {
        guard let more = try sum.right.one(value, context) else { return false }
        addends.append((place, sum, more))
        node = sum.left
      }
      guard let member = try node.one(value, context) else { return false }
      if !node.isPartOfInput { try context.run.nest(member, levels: level + 1) }
      built.append(JSONObject.Pair(names[place], member))
    }
    value = .null
    for (place, sum, more) in addends { try sum.apply(to: &built[place].value, more, level: level + 1, context.run) }
    value = .object(JSONObject(distinct: built))
    return true
  }

  private func complete(_ begun: JSONObject, from place: Int, _ input: JSON, _ context: Context, _ emit: Emit) throws {
    guard place < members.count else { return try emit(Traced(.object(begun))) }
    try members[place].key.values(input, context) { key in
      try members[place].value.values(input, context) { value in
        context.run.place = members[place].key.offset
        guard case .string(let name) = key else { throw Failure("Cannot use \(key.described) as object key") }
        try context.run.allocate(members: 2)
        try context.run.spend(place >> 1 + name.utf8.count >> 4)
        try context.run.nest(value)
        var object = begun
        object[name] = value
        try complete(object, from: place + 1, input, context, emit)
      }
    }
  }
}

/// A Swift function of the input and of one result of each argument: most builtins, and strings with `\(…)`.
class Application: Node, @unchecked Sendable {
  typealias Body = @Sendable (_ input: JSON, _ arguments: [JSON], _ run: Run) throws -> JSON

  final let arguments: [Node]
  private let body: Body

  init(_ arguments: [Node], usesInput: Bool = true, at offset: Int, _ body: @escaping Body) {
    self.arguments = arguments
    self.body = body
    super.init(at: offset, children: arguments, usesInput: usesInput ? true : nil)
  }

  final override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try choose(Array(repeating: .null, count: arguments.count), below: arguments.count, input.value, context, emit)
  }

  final override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    guard let values = try argumentValues(input, context) else { return nil }
    return try body(input, values, context.run)
  }

  final func argumentValues(_ input: JSON, _ context: Context) throws -> [JSON]? {
    try context.run.step()
    try context.run.spend(input.cost)
    var values: [JSON] = []
    if !arguments.isEmpty {
      try context.run.spend(2)
      values.reserveCapacity(arguments.count)
      for argument in arguments {
        guard let value = try argument.one(input, context) else { return nil }
        try context.run.spend(value.cost)
        values.append(value)
      }
    }
    context.run.place = offset
    return values
  }

  /// As in jq, the last argument's results change most slowly.
  private func choose(_ chosen: [JSON], below count: Int, _ input: JSON, _ context: Context, _ emit: Emit) throws {
    guard count > 0 else {
      context.run.place = offset
      return try emit(Traced(try body(input, chosen, context.run)))
    }
    try arguments[count - 1].values(input, context) { value in
      try context.run.spend(chosen.count + input.cost + value.cost)
      var chosen = chosen
      chosen[count - 1] = value
      try choose(chosen, below: count - 1, input, context, emit)
    }
  }
}

/// `left + right`, and the other operators of arithmetic and comparison.
final class Operation: Node, @unchecked Sendable {
  let left: Node
  let right: Node
  private let operation: Operator

  init(_ left: Node, _ operation: Operator, _ right: Node, at offset: Int) {
    self.left = left
    self.operation = operation
    self.right = right
    super.init(at: offset, children: [left, right])
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try right.values(input.value, context) { right in
      try left.values(input.value, context) { left in
        var result = left
        context.run.place = offset
        try operation.apply(to: &result, right, context.run)
        try emit(Traced(result))
      }
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    guard let right = try right.one(input, context), var result = try left.one(input, context) else { return nil }
    context.run.place = offset
    try operation.apply(to: &result, right, context.run)
    return result
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    try context.run.step()
    guard let right = try right.one(value, context), try left.update(&value, level: level, context) else {
      return false
    }
    try apply(to: &value, right, level: level, context.run)
    return true
  }

  var isSum: Bool { operation == .add }

  /// Applies the operator to operands that are already evaluated. The left one lies `level` deep in another value.
  func apply(to left: inout JSON, _ right: JSON, level: Int, _ run: Run) throws {
    run.place = offset
    try run.nest(right, levels: level)
    try operation.apply(to: &left, right, run)
  }
}
