import JSONValue

/// A compiled jq expression. One may be evaluated on many threads at once.
package struct Expression: Sendable {
  /// A `$variable.name` in the source, where the variable is one of the scope's.
  package struct VariableField: Sendable {
    package let variable: String
    package let name: String
    /// In bytes, from the start of the source.
    package let offset: Int
  }

  /// How many levels deep a value that an expression builds may be.
  package static let maxValueDepth = 512

  package var source: String { text.text }
  package let usesNow: Bool
  /// Whether it holds `@html`, and so escapes its result by itself.
  package let usesHTMLFormat: Bool
  package let variableFields: [VariableField]

  private let text: SourceText
  private let root: Node
  private let plainPath: [String]?
  private let variables: Set<String>
  /// Calls do not own their functions, since a function may call itself.
  private let functions: [Function]

  /// - Parameter variables: The names, without `$`, that the expression may read from its scope.
  package init(_ source: String, variables: Set<String> = []) throws(ExpressionError) {
    var parser = Parser(SourceText(source), variables: variables)
    let root = try parser.wholeExpression()
    self.init(root, parsedBy: parser)
  }

  init(_ root: Node, parsedBy parser: Parser) {
    self.root = root
    plainPath = root.plainPath
    text = parser.lexer.source
    usesNow = parser.names.usesNow
    usesHTMLFormat = parser.names.usesHTMLFormat
    variables = parser.names.usedGlobals
    variableFields = parser.names.globalFields
    functions = parser.names.functions
  }

  package func uses(variable: String) -> Bool { variables.contains(variable) }

  /// False only if the results are the same for every input.
  package var usesInput: Bool { root.usesInput }

  /// The keys of its input on which its results depend, such as `a` and `c` for `[.a.b, .c]`.
  /// Nil if they may depend on any, or if the expression is too involved to tell.
  package var keysRead: Set<String>? { root.keysRead }

  /// The keys that lead to the one value that it reads, if it has the form `.a.b` or `.a.b[]`.
  package var pathOfList: [String]? { plainPath ?? root.iteratedPath }

  /// The first result, or null if there is none. Later results are not computed.
  package func first(_ input: JSON, in scope: Scope) throws(ExpressionError) -> JSON {
    if let value = valueAtPlainPath(in: input) { return value }
    let run = Run(input, in: scope)
    defer { withExtendedLifetime((run, functions)) {} }
    do {
      guard let result = try root.first(input, Context(run)) else { return .null }
      try run.release(result)
      return result
    } catch {
      throw report(error, in: run)
    }
  }

  package func all(_ input: JSON, in scope: Scope) throws(ExpressionError) -> [JSON] {
    if let value = valueAtPlainPath(in: input) { return [value] }
    let run = Run(input, in: scope)
    defer { withExtendedLifetime((run, functions)) {} }
    var results: [JSON] = []
    do {
      try root.values(input, Context(run)) { result in
        try run.allocate(elements: 1)
        try run.release(result)
        results.append(result)
      }
    } catch {
      throw report(error, in: run)
    }
    return results
  }

  /// Most expressions are paths such as `.user.name`, which need no `Run`. Nil for any other, or if the path fails.
  private func valueAtPlainPath(in input: JSON) -> JSON? {
    guard let plainPath else { return nil }
    var value = input
    for key in plainPath {
      guard case .object(let members) = value else { return value.isNull ? .null : nil }
      value = members[key] ?? .null
    }
    return value
  }

  private func report(_ error: any Error, in run: Run) -> ExpressionError {
    if let limit = error as? Limit { return text.error(limit.message, at: run.place, isLimit: true) }
    let value = (error as? Failure)?.value ?? .null
    let message = value.string?.shortened(to: 2000) ?? "\(value.brief(limit: 500)) (not a string)"
    return text.error(message, at: run.place)
  }
}

/// What an expression can read besides its input.
package struct Scope: Sendable {
  /// What `now` gives, in Unix seconds.
  package var now: Double
  /// By name, without `$`. A declared variable that is missing here is null.
  package var variables: JSONObject

  package init(now: Double, variables: JSONObject = [:]) {
    self.now = now
    self.variables = variables
  }
}
