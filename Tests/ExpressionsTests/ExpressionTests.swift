import Expressions
import JSONValue
import Platform
import Testing

@Suite struct ExpressionTests {
  @Test func firstStopsAtTheFirstResultAndIsNullWithoutOne() throws {
    #expect(try Expression("1, error").first(.null, in: Scope(now: 0)) == 1)
    #expect(try Expression("repeat(2)").first(.null, in: Scope(now: 0)) == 2)
    #expect(try Expression("empty").first(1, in: Scope(now: 0)) == .null)
  }

  @Test func aDeclaredVariableThatTheScopeLacksIsNull() throws {
    let expression = try Expression("[$each, $cursor, now]", variables: ["each", "cursor"])
    #expect(try expression.first(.null, in: Scope(now: 1.5, variables: ["each": "a"])) == ["a", .null, 1.5])
  }

  @Test func anExpressionKnowsWhatItReads() throws {
    let expression = try Expression("$a | (1 as $b | $b) + now", variables: ["a", "b"])
    #expect(expression.uses(variable: "a") && !expression.uses(variable: "b"))
    #expect(expression.usesNow && !expression.usesInput)
    #expect(try !Expression("def now: 1; now").usesNow)
    for source in [
      ".", "length", "1 as $x | .a", #""\(.)""#, "{a}", "[1][.]", "def f: .; f", "range(.)", "@uri", "1 // ..",
    ] {
      #expect(try Expression(source).usesInput, "\(source)")
    }
  }

  @Test func anExpressionKnowsWhichKeysOfItsInputItReads() throws {
    let cases: [(source: String, keys: Set<String>?)] = [
      ("1", []), (".a.b", ["a"]), ("[.a.b, .c]", ["a", "c"]), (".a | .b", ["a"]), (".a[.b]", ["a", "b"]),
      ("{a, (.b): .c}", ["a", "b", "c"]), (".", nil), ("[.a, length]", nil), (".[.a]", nil), ("del(.a)", nil),
    ]
    for (source, keys) in cases { #expect(try Expression(source).keysRead == keys, "\(source)") }
  }

  @Test func aMistakeIsNamedWithItsPlaceAndTheNearestName() {
    let cases: [(source: String, offset: Int, message: String)] = [
      (".a | selcet(.b)", 5, "selcet/1 is not defined; did you mean select?"),
      (".a == news", 6, #"news/0 is not defined; did you mean the field .news or the text "news"?"#),
      ("sub(1, 2)", 0, "sub takes 2 or 3 arguments (separated by `;`), not 1"),
      ("$cusror", 0, "$cusror is not defined; did you mean $cursor?"),
      ("$page", 0, "$page is not defined; here there is $cursor"),
      ("(1 as $x | 2) | $x", 16, "$x is not defined; here there is $cursor"),
      ("@bsae64", 0, "@bsae64 is not a valid format; did you mean @base64?"),
      (".a |", 4, "expected a value, but the expression ends"),
      ("[1 2]", 3, "expected `]`, found `2`"),
      ("if . then 1", 11, "expected `end`, but the expression ends"),
      ("1 < 2 < 3", 6, "`<` cannot be chained; add parentheses"),
      (". == 'a'", 5, "strings are written in double quotes"),
      (".a && .b", 3, "conditions are joined with `and` and `or`"),
      (#"1, "a"#, 3, "this string has no closing quote"),
      (#"test("\d")"#, 6, #"invalid escape in a string; a backslash itself is written `\\`"#),
      (#"empty | test("(")"#, 8, "Regex failure: end pattern with unmatched parenthesis"),
      ("break $out", 0, "there is no `label $out`"),
      ("$ENV", 0, "$ENV is not available: expressions cannot read the environment"),
      ("env", 0, "env is not available: expressions cannot reach the environment, files or the process"),
      ("{a: 1} | .a.b", 11, #"Cannot index number with string ("b")"#),
      ("1 | [0], map(.)", 9, "Cannot iterate over number (1)"),
      ("1 | error({a: .})", 4, #"{"a":1} (not a string)"#),
    ]
    for (source, offset, message) in cases {
      let error = failure(of: source, variables: ["cursor"])
      #expect(error?.message == message && error?.offset == offset, "\(source): \(String(describing: error))")
    }
  }

  @Test func theDescriptionShowsThePlaceBriefly() {
    #expect(failure(of: #""é" | -."#)?.description == #"string ("é") cannot be negated (at column 7 of `"é" | -.`)"#)
    #expect(failure(of: "1 |\n .[0]")?.description.hasSuffix("(at line 2, column 3 of ` .[0]`)") == true)
    let long = failure(
      of: String(repeating: ". | ", count: 200) + ". + 1", on: .string(String(repeating: "é", count: 9999)))
    #expect((100..<200).contains(long?.description.utf8.count ?? 0))
  }

  @Test func oneExpressionServesManyThreads() throws {
    let expression = try Expression(
      #"def f: gsub("(?<d>\\d)"; "<\(.d)>"); [range(200) as $_ | tostring | f] | unique[]"#)
    let results = Locked<[Int: JSON]>([:])
    let threads = (0..<4).map { number in
      SystemThread(name: "expression") {
        let result = try? expression.first(JSON(number), in: Scope(now: 0))
        results.withLock { $0[number] = result }
      }
    }
    for thread in threads { thread.join() }
    #expect(results.current == [0: "<0>", 1: "<1>", 2: "<2>", 3: "<3>"])
  }

  @Test func theNearestNameIgnoresCaseAndForgivesASwap() {
    let names = ["every", "filter", "forEach", "id"]
    let typed = ["evrey", "FOREACH", "for_each", "filtr", "di", "timeout", "x", ""]
    #expect(
      typed.map { nearestName(to: $0, among: names) } == ["every", "forEach", "forEach", "filter", "id", nil, nil, nil])
  }
}
