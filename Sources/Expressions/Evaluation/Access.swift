import JSONValue

/// `.`
final class Identity: Node, @unchecked Sendable {
  init(at offset: Int) { super.init(at: offset, usesInput: true) }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws { try emit(input) }
  override func one(_ input: JSON, _ context: Context) -> JSON? { input }
  override func update(_ value: inout JSON, level: Int, _ context: Context) -> Bool { true }
}

/// `base.name`, `base[key]` and `base[from:to]`, whose key is `{start, end}`.
final class Index: Node, @unchecked Sendable {
  private let base: Node
  private let key: Node
  private let isOptional: Bool
  /// Set for `.name` and `base.name`, the commonest of all nodes.
  private let name: String?
  private let isOnInput: Bool

  init(_ base: Node, _ key: Node, isOptional: Bool, at offset: Int) {
    self.base = base
    self.key = key
    self.isOptional = isOptional
    name = key.constant?.string
    isOnInput = base is Identity
    super.init(at: offset, children: [base, key])
  }

  override var isPartOfInput: Bool { name != nil && (isOnInput || base.isPartOfInput) }
  override var plainPath: [String]? { name.flatMap { name in isOnInput ? [name] : base.plainPath.map { $0 + [name] } } }
  override var keysRead: Set<String>? { isOnInput ? name.map { [$0] } : [base, key].keysRead }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try key.values(input.value, context) { key in
      try base.results(input, context) { base in
        if let value = try look(in: base.value, for: key, context.run) {
          try emit(base.child(value, at: key, context.run))
        }
      }
    }
  }

  override func one(_ input: JSON, _ context: Context) throws -> JSON? {
    try context.run.step()
    if let name, isOnInput, case .object(let object) = input { return object[name] ?? .null }
    guard let key = try key.one(input, context), let base = try base.one(input, context) else { return nil }
    if let name, case .object(let object) = base { return object[name] ?? .null }
    return try look(in: base, for: key, context.run)
  }

  private func look(in base: JSON, for key: JSON, _ run: Run) throws -> JSON? {
    run.place = offset
    do { return try run.value(in: base, at: key) } catch is Failure where isOptional { return nil }
  }
}

/// `base[]`
final class Iterate: Node, @unchecked Sendable {
  private let base: Node
  private let isOptional: Bool

  init(_ base: Node, isOptional: Bool, at offset: Int) {
    self.base = base
    self.isOptional = isOptional
    super.init(at: offset, children: [base], isSingle: false)
  }

  override var iteratedPath: [String]? { base is Identity ? [] : base.plainPath }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try base.results(input, context) { base in
      context.run.place = offset
      guard isOptional || base.value.isContainer else { throw Failure(notIterable: base.value) }
      try base.children(context.run, emit)
    }
  }
}

/// `..`
final class Descendants: Node, @unchecked Sendable {
  init(at offset: Int) { super.init(at: offset, isSingle: false, usesInput: true) }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try emit(input)
    try input.children(context.run) { try each($0, context, emit) }
  }
}

extension Traced {
  fileprivate func children(_ run: Run, _ emit: Node.Emit) throws {
    if case .array(let elements) = value {
      for place in elements.indices {
        try run.step()
        try emit(child(elements[place], at: JSON(place), run))
      }
    } else if case .object(let object) = value {
      for member in object {
        try run.step()
        try emit(child(member.value, at: .string(member.key), run))
      }
    }
  }
}

extension Failure {
  init(notIterable value: JSON) { self.init("Cannot iterate over \(value.described)") }
}
