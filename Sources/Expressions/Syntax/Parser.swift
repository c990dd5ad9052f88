import JSONValue
import Platform

/// Reads jq into a tree of nodes, resolving names as it goes. This file has the operators and definitions.
struct Parser {
  private static let maxNesting = 200
  /// Freeing a tree recurses, so its height is limited too.
  private static let maxHeight = 1000

  var lexer: Lexer
  var names: Names
  /// While a builtin's own definition is read, the place of its call.
  var callOffset: Int?
  private var nesting = 0
  private let stack = StackGuard()

  init(_ source: SourceText, variables: Set<String>) {
    lexer = Lexer(source)
    names = Names(globals: variables)
  }

  var token: Token { lexer.token }
  var offset: Int { callOffset ?? lexer.start }

  mutating func wholeExpression() throws(ExpressionError) -> Node {
    try lexer.advance()
    if token == .end { return Identity(at: 0) }
    let root = try pipeline()
    guard token == .end else { throw unexpected("an operator or the end") }
    return root
  }

  /// Reads one `{{ … }}`, and tells where it ends.
  mutating func template(openedAt start: Int) throws(ExpressionError) -> (root: Node, end: Int) {
    lexer.place = start + 2
    try lexer.advance()
    let root = try pipeline()
    if token == .mark("}"), lexer.peek() == UInt8(ascii: "}") { return (root, lexer.place + 1) }
    throw token == .end ? lexer.source.error("this `{{` has no closing `}}`", at: start) : unexpected("`}}`")
  }

  mutating func pipeline() throws(ExpressionError) -> Node {
    var stages = [try list()]
    while try take("|") { stages.append(try list()) }
    var node = stages.removeLast()
    for stage in stages.reversed() { node = try checked(Pipe(stage, node)) }
    return node
  }

  private mutating func list() throws(ExpressionError) -> Node {
    var parts = [try clause()]
    while try take(",") { parts.append(try clause()) }
    return parts.count == 1 ? parts[0] : Comma(parts)
  }

  /// An operation, or one of the forms that bring a name into all that follows: `def`, `label` and `as`.
  private mutating func clause() throws(ExpressionError) -> Node {
    let outer = names.visible.count
    let start = offset
    try descend()
    defer {
      names.leave(to: outer)
      ascend()
    }
    if token == .word("def") {
      while try take(word: "def") { try definition() }
      return token == .end ? Identity(at: start) : try pipeline()
    }
    if try take(word: "label") {
      let id = names.newID()
      names.declare("*" + (try variableName()), id: id)
      try expect("|")
      return Label(id: id, body: try pipeline(), at: start)
    }
    let source = try operation()
    guard try take(word: "as") else { return source }
    let pattern = try patterns()
    try expect("|")
    return try checked(Binding(source, as: pattern, body: try pipeline(), at: start))
  }

  private mutating func definition() throws(ExpressionError) {
    guard case .word(let name) = token, !Self.keywords.contains(name) else { throw unexpected("a function's name") }
    try lexer.advance()
    let firstID = names.nextID
    var parameters: [(name: String, parameter: Function.Parameter)] = []
    if try take("(") {
      repeat {
        switch token {
        case .word(let name): parameters.append((name, .init(id: names.newID(), isValue: false)))
        case .variable(let name): parameters.append((name, .init(id: names.newID(), isValue: true)))
        default: throw unexpected("a parameter's name")
        }
        try lexer.advance()
      } while try take(";")
      try expect(")")
    }
    try expect(":")
    let function = Function(parameters: parameters.map(\.parameter), firstID: firstID)
    names.functions.append(function)
    names.visible.append(("\(name)/\(parameters.count)", .function(function)))
    let outer = names.visible.count
    for (name, parameter) in parameters {
      names.declare("\(name)/0", id: parameter.id)
      if parameter.isValue { names.declare("$" + name, id: parameter.id) }
    }
    function.body = try pipeline()
    names.leave(to: outer)
    try expect(";")
  }

  /// Operands joined by the operators that bind at least as tightly as `weakest`.
  mutating func operation(from weakest: Infix.Precedence = .alternative) throws(ExpressionError) -> Node {
    var left = try term()
    while let infix = Infix(token), infix.precedence.rawValue >= weakest.rawValue {
      let start = offset
      let precedence = infix.precedence
      try lexer.advance()
      try descend()
      let right = try operation(from: precedence.ofRightOperand)
      ascend()
      left = try checked(infix.node(left, right, at: start))
      if !precedence.chains, Infix(token)?.precedence == precedence {
        throw error("`\(lexer.text(from: lexer.start))` cannot be chained; add parentheses")
      }
    }
    return left
  }

  // MARK: Tokens and limits

  static let keywords: Set<String> = [
    "and", "as", "break", "catch", "def", "elif", "else", "end", "foreach", "if", "label", "or", "reduce", "then",
    "try",
  ]

  mutating func take(_ mark: String) throws(ExpressionError) -> Bool {
    guard case .mark(mark) = token else { return false }
    try lexer.advance()
    return true
  }

  mutating func take(word: String) throws(ExpressionError) -> Bool {
    guard case .word(word) = token else { return false }
    try lexer.advance()
    return true
  }

  mutating func expect(_ mark: String) throws(ExpressionError) {
    guard try take(mark) else { throw unexpected("`\(mark)`") }
  }

  mutating func expect(word: String) throws(ExpressionError) {
    guard try take(word: word) else { throw unexpected("`\(word)`") }
  }

  mutating func variableName() throws(ExpressionError) -> String {
    guard case .variable(let name) = token else { throw unexpected("a name that starts with `$`") }
    try lexer.advance()
    return name
  }

  mutating func descend() throws(ExpressionError) {
    nesting += 1
    if nesting > Self.maxNesting * 2 || stack.isExhausted { throw tooDeep }
  }

  mutating func ascend() { nesting -= 1 }

  func checked(_ node: Node) throws(ExpressionError) -> Node {
    guard node.height <= Self.maxHeight else { throw tooDeep }
    return node
  }

  private var tooDeep: ExpressionError {
    lexer.source.error("the expression is nested too deeply", at: lexer.start, isLimit: true)
  }

  func error(_ message: String, at offset: Int? = nil) -> ExpressionError {
    lexer.source.error(message, at: offset ?? lexer.start)
  }

  func unexpected(_ wanted: String) -> ExpressionError {
    if token == .end { return error("expected \(wanted), but the expression ends") }
    return error("expected \(wanted), found `\(lexer.text(from: lexer.start).shortened(to: 30))`")
  }
}
