import JSONValue

/// `target = source`, `target += source` and their kin.
final class Assignment: Node, @unchecked Sendable {
  private let target: Node
  private let operation: Operator?
  private let source: Node

  init(_ target: Node, _ operation: Operator?, _ source: Node, at offset: Int) {
    self.target = target
    self.operation = operation
    self.source = source
    super.init(at: offset, children: [target, source], isSingle: source.isSingle, usesInput: true)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try source.values(input.value, context) { operand in
      var result = input.value
      try assign(operand, in: &result, level: 0, context)
      try emit(Traced(result))
    }
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    try context.run.step()
    if operation == nil, target.isSingle, let sum = source as? Operation, sum.isSum {
      return try assign(sum, in: &value, level: level, context)
    }
    guard let operand = try source.one(value, context) else { return false }
    try assign(operand, in: &value, level: level, context)
    return true
  }

  /// The sum is made where it is to lie, so that a loop of `.list = .list + [$x]` copies nothing.
  private func assign(_ sum: Operation, in value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let more = try sum.right.one(value, context), var left = try sum.left.one(value, context) else {
      return false
    }
    guard let path = try target.allPaths(value, context).first else {
      try sum.apply(to: &left, more, level: 0, context.run)
      return true
    }
    context.run.place = offset
    return try context.run.change(&value, at: path[...]) { old in
      if !old.isIdentical(to: left) { try context.run.nest(left, levels: level + path.count) }
      old = left.take()
      try sum.apply(to: &old, more, level: level + path.count, context.run)
      return true
    }
  }

  private func assign(_ operand: JSON, in value: inout JSON, level: Int, _ context: Context) throws {
    for path in try target.allPaths(value, context) {
      context.run.place = offset
      try context.run.nest(operand, levels: level + path.count)
      try context.run.change(&value, at: path[...]) { old in
        if let operation { try operation.apply(to: &old, operand, context.run) } else { old = operand }
        return true
      }
    }
  }
}

/// `target |= change`
final class Modification: Node, @unchecked Sendable {
  private let target: Node
  private let change: Node

  init(_ target: Node, _ change: Node, at offset: Int) {
    self.target = target
    self.change = change
    super.init(at: offset, children: [target, change], isSingle: true, usesInput: true)
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    var value = input
    return try update(&value, level: 0, context) ? value : nil
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    var emptied: [[JSON]] = []
    for path in try target.allPaths(value, context) {
      context.run.place = offset
      try context.run.nest(.null, levels: level + path.count)
      let hasResult = try context.run.change(&value, at: path[...]) { old in
        if change.isSingle { return try change.update(&old, level: level + path.count, context) }
        guard let new = try change.first(old, context) else { return false }
        try context.run.nest(new, levels: level + path.count)
        old = new
        return true
      }
      if !hasResult { emptied.append(path) }
    }
    if !emptied.isEmpty { try context.run.delete(emptied, from: &value) }
    return true
  }
}

/// A builtin that changes its input, in place where it can: `setpath` and `delpaths`.
final class Edit: Application, @unchecked Sendable {
  typealias Change = @Sendable (_ value: inout JSON, _ arguments: [JSON], _ level: Int, _ run: Run) throws -> Void

  private let change: Change

  init(_ arguments: [Node], at offset: Int, change: @escaping Change) {
    self.change = change
    super.init(arguments, at: offset) { input, arguments, run in
      var value = input
      try change(&value, arguments, 0, run)
      return value
    }
  }

  override func update(_ value: inout JSON, level: Int, _ context: Context) throws -> Bool {
    guard let arguments = try argumentValues(value, context) else { return false }
    try change(&value, arguments, level, context.run)
    return true
  }
}

extension Node {
  fileprivate func allPaths(_ input: JSON, _ context: Context) throws -> [[JSON]] {
    var all: [[JSON]] = []
    try paths(input, context) { all.append($0) }
    return all
  }
}
