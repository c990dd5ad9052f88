import JSONValue

/// A function that every expression can call.
enum Builtin: Sendable {
  typealias Table = [(signature: String, builtin: Builtin)]

  /// A function of the input and of one result of each argument.
  case function(Application.Body)
  /// Makes a node of the arguments and the call's place, for a builtin that decides how they are evaluated.
  case node(@Sendable (_ arguments: [Node], _ offset: Int) throws -> Node)
  /// jq, in which the arguments are `f`, `g`, `h` and `i`.
  case definition(String)

  /// By `name/arity`.
  static let all: [String: Builtin] = Dictionary(
    [general, generators, paths, collections, strings, regexes, math, dates, hashes].joined()
      .map { ($0.signature, $0.builtin) }
  ) { first, _ in first }

  /// The names of jq that reach the environment, files or the process.
  static let withheld: Set<String> = [
    "env", "input", "inputs", "input_filename", "input_line_number", "debug", "stderr", "halt", "halt_error", "import",
    "include", "module", "modulemeta", "get_search_list", "get_jq_origin", "get_prog_origin",
  ]

  /// A function of the input alone.
  static func unary(_ body: @escaping @Sendable (JSON, Run) throws -> JSON) -> Builtin {
    .function { input, _, run in try body(input, run) }
  }

  /// A function of the input and one argument.
  static func binary(_ body: @escaping @Sendable (JSON, JSON, Run) throws -> JSON) -> Builtin {
    .function { input, arguments, run in try body(input, arguments[0], run) }
  }

  static func constant(_ value: JSON) -> Builtin { .node { _, offset in Literal(value, at: offset) } }

  /// Passes its input on if `isWanted`.
  private static func selector(_ isWanted: @escaping @Sendable (JSON) -> Bool) -> Builtin {
    .node { _, offset in select(Application([], at: offset) { input, _, _ in .bool(isWanted(input)) }, at: offset) }
  }

  private static func select(_ condition: Node, at offset: Int) -> Node {
    Conditional(condition, then: Identity(at: offset), else: Comma([]), at: offset)
  }

  private static var general: Table {
    [
      ("null/0", constant(.null)),
      ("true/0", constant(true)),
      ("false/0", constant(false)),
      ("have_decnum/0", constant(true)),
      ("have_literal_numbers/0", constant(true)),
      (
        "builtins/0",
        unary { _, run in
          try run.allocate(members: all.count * 8)
          return .array(all.keys.filter { !["null/0", "true/0", "false/0"].contains($0) }.sorted().map(JSON.string))
        }
      ),
      (
        "now/0",
        .node { _, offset in
          Application([], usesInput: false, at: offset) { _, _, run in JSON(computed: run.scope.now) }
        }
      ),
      ("empty/0", .node { _, _ in Comma([]) }),
      ("error/0", unary { input, _ in throw Failure(value: input) }),
      ("error/1", .definition("f | error")),
      ("not/0", unary { input, _ in .bool(!input.isTruthy) }),
      ("type/0", unary { input, _ in .string(input.typeName) }),
      ("select/1", .node { arguments, offset in select(arguments[0], at: offset) }),
      ("values/0", selector { !$0.isNull }),
      ("nulls/0", selector { $0.isNull }),
      ("booleans/0", selector { $0.bool != nil }),
      ("numbers/0", selector { $0.number != nil }),
      ("finites/0", selector { $0.double?.isInfinite == false }),
      ("normals/0", selector { $0.double?.isNormal == true }),
      ("strings/0", selector { $0.string != nil }),
      ("arrays/0", selector { $0.array != nil }),
      ("objects/0", selector { $0.object != nil }),
      ("iterables/0", selector { $0.isContainer }),
      ("scalars/0", selector { !$0.isContainer }),
    ]
  }
}
