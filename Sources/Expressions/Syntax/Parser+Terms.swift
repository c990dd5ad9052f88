import JSONValue

/// Terms: what operators stand between.
extension Parser {
  /// A term with the indexes and `?` that follow it.
  mutating func term() throws(ExpressionError) -> Node {
    try descend()
    defer { ascend() }
    var node = try checked(try primary())
    while let longer = try suffix(of: node) { node = try checked(longer) }
    return node
  }

  private mutating func suffix(of base: Node) throws(ExpressionError) -> Node? {
    let start = offset
    if case .field(let name) = token {
      try lexer.advance()
      return Index(base, Literal(.string(name), at: start), isOptional: try take("?"), at: start)
    }
    if try take("?") { return Try(base, handler: nil, at: start) }
    if try take(".") {
      if token == .mark("\"") { return Index(base, try string(), isOptional: try take("?"), at: start) }
      guard token == .mark("[") else { throw unexpected("a field's name") }
    }
    guard try take("[") else { return nil }
    if try take("]") { return Iterate(base, isOptional: try take("?"), at: start) }
    var key = token == .mark(":") ? nil : try pipeline()
    if try take(":") {
      let end = key != nil && token == .mark("]") ? nil : try pipeline()
      let null = Literal(.null, at: start)
      let bounds = [(Literal("start", at: start) as Node, key ?? null), (Literal("end", at: start), end ?? null)]
      key = ObjectConstruction(bounds, at: start)
    }
    try expect("]")
    return Index(base, key ?? base, isOptional: try take("?"), at: start)
  }

  private mutating func primary() throws(ExpressionError) -> Node {
    let start = offset
    let first = token
    switch first {
    case .field: return Identity(at: start)
    case .mark("\""): return try string()
    case .format: return try formatted()
    case .word(let word): return try worded(word)
    case .number(let number):
      try lexer.advance()
      return Literal(.number(number), at: start)
    case .variable: return try variable(try variableName(), at: start)
    default: break
    }
    if try take(".") {
      guard token == .mark("\"") else { return Identity(at: start) }
      return Index(Identity(at: start), try string(), isOptional: try take("?"), at: start)
    }
    if try take("..") { return Descendants(at: start) }
    if try take("-") { return negation(of: try term(), at: start) }
    if try take("{") { return try object(at: start) }
    if try take("[") {
      if try take("]") { return Literal([], at: start) }
      let elements = try pipeline()
      try expect("]")
      return ArrayConstruction(elements, at: start)
    }
    guard try take("(") else { throw unexpected("a value") }
    let inner = try pipeline()
    try expect(")")
    return inner
  }

  private func negation(of operand: Node, at start: Int) -> Node {
    if let number = operand.constant?.number { return Literal(.number(number.negated), at: start) }
    return Pipe(operand, Application([], at: start) { input, _, _ in try input.negated() })
  }

  private mutating func worded(_ word: String) throws(ExpressionError) -> Node {
    let start = offset
    if try take(word: "if") { return try conditional(at: start) }
    if try take(word: "reduce") { return try loop(isReduce: true, at: start) }
    if try take(word: "foreach") { return try loop(isReduce: false, at: start) }
    if try take(word: "try") {
      let body = try term()
      return Try(body, handler: try take(word: "catch") ? try term() : nil, at: start)
    }
    if try take(word: "break") {
      let name = try variableName()
      guard case .frame(let id) = names["*" + name] else { throw error("there is no `label $\(name)`", at: start) }
      return Break(id: id, at: start)
    }
    guard !Self.keywords.contains(word) else { throw unexpected("a value") }
    try lexer.advance()
    var arguments: [Node] = []
    if try take("(") {
      repeat { arguments.append(try pipeline()) } while try take(";")
      try expect(")")
    }
    return try call(word, arguments, at: start)
  }

  private mutating func conditional(at start: Int) throws(ExpressionError) -> Node {
    var branches: [(condition: Node, result: Node)] = []
    repeat {
      let condition = try pipeline()
      try expect(word: "then")
      branches.append((condition, try pipeline()))
    } while try take(word: "elif")
    var node = try take(word: "else") ? try pipeline() : Identity(at: start)
    try expect(word: "end")
    for (condition, result) in branches.reversed() {
      node = try checked(Conditional(condition, then: result, else: node, at: start))
    }
    return node
  }

  private mutating func loop(isReduce: Bool, at start: Int) throws(ExpressionError) -> Node {
    let source = try operation()
    try expect(word: "as")
    let outer = names.visible.count
    let pattern = try patterns()
    // The first state is computed before the pattern's variables have values.
    let declared = Array(names.visible[outer...])
    names.leave(to: outer)
    try expect("(")
    let initial = try pipeline()
    try expect(";")
    names.visible += declared
    let next = try pipeline()
    var extract: Node = Identity(at: start)
    if !isReduce, try take(";") { extract = try pipeline() }
    names.leave(to: outer)
    try expect(")")
    if isReduce { return Reduce(source, as: pattern, initial: initial, next: next, at: start) }
    return Foreach(source, as: pattern, initial: initial, next: next, extract: extract, at: start)
  }

  // MARK: Names

  private mutating func variable(_ name: String, at start: Int) throws(ExpressionError) -> Node {
    if case .frame(let id) = names["$" + name] { return Variable(id: id, at: start) }
    if name == "__loc__" {
      return Literal(["file": "<top-level>", "line": JSON(lexer.source.line(at: start))], at: start)
    }
    guard names.globals.contains(name) else { throw error(names.complaint(aboutVariable: name), at: start) }
    names.usedGlobals.insert(name)
    if case .field(let field) = token { names.globalFields.append(.init(variable: name, name: field, offset: start)) }
    return Application([], usesInput: false, at: start) { _, _, run in run.scope.variables[name] ?? .null }
  }

  private mutating func call(_ name: String, _ arguments: [Node], at start: Int) throws(ExpressionError) -> Node {
    let key = "\(name)/\(arguments.count)"
    switch names[key] {
    case .frame(let id): return ParameterCall(id: id, at: start)
    case .function(let function): return Call(function, arguments, at: start)
    case .argument(let node): return node
    case nil: break
    }
    if key == "now/0" { names.usesNow = true }
    switch Builtin.all[key] {
    case .function(let body): return Application(arguments, at: start, body)
    case .definition(let source): return try expand(source, with: arguments, at: start)
    case .node(let make):
      do { return try make(arguments, start) } catch {
        throw self.error((error as? Failure)?.value.text ?? "\(name) cannot take these arguments", at: start)
      }
    case nil: throw error(names.complaint(aboutFunction: name, arity: arguments.count), at: start)
    }
  }

  /// Reads a builtin's definition in place of its call, so that only those in use cost any time.
  private mutating func expand(_ source: String, with arguments: [Node], at start: Int) throws(ExpressionError) -> Node
  {
    let caller = (lexer, names.visible, callOffset)
    defer { (lexer, names.visible, callOffset) = caller }
    lexer = Lexer(SourceText(source))
    names.visible = zip(["f/0", "g/0", "h/0", "i/0"], arguments).map { ($0, .argument($1)) }
    callOffset = start
    do { return try wholeExpression() } catch {
      throw caller.0.source.error(error.message, at: start, isLimit: error.isLimit)
    }
  }

  // MARK: Strings and objects

  private mutating func formatted() throws(ExpressionError) -> Node {
    let start = offset
    guard case .format(let name) = token else { throw unexpected("a format") }
    guard let format = TextFormat(rawValue: name) else { throw error(TextFormat.complaint(about: name)) }
    if format == .html { names.usesHTMLFormat = true }
    try lexer.advance()
    if token == .mark("\"") { return try string(format) }
    return Application([], at: start) { input, _, run in .string(try format.apply(to: input, run)) }
  }

  mutating func string(_ format: TextFormat = .text) throws(ExpressionError) -> Node {
    let start = offset
    let opening = lexer.start
    var texts: [String] = []
    var holes: [Node] = []
    while true {
      let (text, isLast) = try lexer.stringPart(openedAt: opening)
      texts.append(text)
      try lexer.advance()
      if isLast { break }
      holes.append(try pipeline())
      guard token == .mark(")") else { throw unexpected("`)`") }
    }
    if holes.isEmpty { return Literal(.string(texts[0]), at: start) }
    return Application(holes, usesInput: false, at: start) { [texts] _, values, run in
      var result = texts[0]
      for place in values.indices {
        let part = try format.apply(to: values[place], run)
        try run.allocate(bytes: part.utf8.count + texts[place + 1].utf8.count)
        result += part
        result += texts[place + 1]
      }
      return .string(result)
    }
  }

  private mutating func object(at start: Int) throws(ExpressionError) -> Node {
    var members: [(key: Node, value: Node)] = []
    while token != .mark("}") {
      members.append(try member())
      guard try take(",") else { break }
    }
    guard try take("}") else { throw unexpected("`,` or `}`") }
    return ObjectConstruction(members, at: start)
  }

  private mutating func member() throws(ExpressionError) -> (key: Node, value: Node) {
    let start = offset
    if case .variable(let name) = token {
      let value = try variable(try variableName(), at: start)
      return try take(":") ? (value, try memberValue()) : (Literal(.string(name), at: start), value)
    }
    let isComputed = token == .mark("(")
    let key = try memberKey()
    if try take(":") { return (key, try memberValue()) }
    guard !isComputed else { throw unexpected("`:`") }
    return (key, Index(Identity(at: start), key, isOptional: false, at: start))
  }

  mutating func memberKey() throws(ExpressionError) -> Node {
    let start = offset
    switch token {
    case .word(let name):
      try lexer.advance()
      return Literal(.string(name), at: start)
    case .mark("\""): return try string()
    case .format: return try formatted()
    default:
      guard try take("(") else { throw unexpected("a key (one that is computed needs parentheses)") }
      let key = try pipeline()
      try expect(")")
      return key
    }
  }

  private mutating func memberValue() throws(ExpressionError) -> Node {
    var node = try operation()
    while try take("|") { node = try checked(Pipe(node, try operation())) }
    return node
  }
}
