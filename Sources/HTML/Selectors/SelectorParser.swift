import Platform

/// Reads the selectors of CSS level 3, with `:has()`, `:is()`, `:where()` and a whole selector in `:not()`.
struct SelectorParser {
  private static let mostNesting = 32

  private static let controls = ":is(button, fieldset, input, optgroup, option, select, textarea)"
  /// The pseudo-classes that can be said in other words. Nobody visits, points at or types into a fetched page.
  private static let definitions = [
    "root": ":not(* > *)",
    "first-child": ":nth-child(1)",
    "last-child": ":nth-last-child(1)",
    "only-child": ":first-child:last-child",
    "first-of-type": ":nth-of-type(1)",
    "last-of-type": ":nth-last-of-type(1)",
    "only-of-type": ":first-of-type:last-of-type",
    "link": ":is(a, area)[href]",
    "checked": ":is(input:is([type=checkbox], [type=radio])[checked], option[selected])",
    "disabled": controls + ":is([disabled], fieldset[disabled] :not(option, optgroup), optgroup[disabled] > *)",
    "enabled": controls + ":not(:disabled)",
    "visited": ":not(*)", "hover": ":not(*)", "active": ":not(*)", "focus": ":not(*)", "target": ":not(*)",
  ]
  private static let functions = [
    "not", "is", "where", "has", "lang", "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type",
  ]
  private static let comparisons: KeyValuePairs<String, AttributeTest.Comparison> = [
    "=": .equals, "~=": .hasWord, "|=": .hasLanguagePrefix, "^=": .hasPrefix, "$=": .hasSuffix, "*=": .contains,
  ]

  private var scanner: SelectorScanner
  private var nesting = 0

  init(_ source: String) { scanner = SelectorScanner(source) }

  mutating func wholeSelector() throws(HTMLError) -> [CSSSelector.Path] {
    let paths = try paths(mayBeRelative: false)
    guard scanner.next != "@" else { throw scanner.mistake("this option selects elements, so it takes no @NAME") }
    try expectEnd()
    return paths
  }

  mutating func wholeQuery(isWithinElement: Bool) throws(HTMLError) -> (CSSSelector?, attribute: String?) {
    scanner.skipSpace()
    var selector: CSSSelector?
    if scanner.next != "@" || !isWithinElement {
      selector = CSSSelector(paths: try paths(mayBeRelative: isWithinElement))
    }
    var attribute: String?
    if scanner.take("@") { attribute = try attributeName() }
    try expectEnd()
    return (selector, attribute)
  }

  private mutating func expectEnd() throws(HTMLError) {
    scanner.skipSpace()
    guard scanner.next == nil else { throw scanner.expected("the end") }
  }

  /// After `@`, a name such as `xlink:href` or `data-a.b` needs no escapes.
  private mutating func attributeName() throws(HTMLError) -> String {
    var name = ""
    while true {
      guard let part = scanner.name() else { throw scanner.expected("an attribute's name") }
      name += part
      guard let mark = scanner.next, scanner.take(":") || scanner.take(".") else { return name.lowercased() }
      name.unicodeScalars.append(mark)
    }
  }

  // MARK: Lists and combinators

  private mutating func paths(mayBeRelative: Bool) throws(HTMLError) -> [CSSSelector.Path] {
    var paths: [CSSSelector.Path] = []
    repeat { paths.append(try path(mayBeRelative: mayBeRelative)) } while scanner.take(",")
    return paths
  }

  private mutating func path(mayBeRelative: Bool) throws(HTMLError) -> CSSSelector.Path {
    scanner.skipSpace()
    var leading: CSSSelector.Combinator?
    if mayBeRelative {
      let isScoped = scanner.take(word: ":scope ")
      leading = combinator() ?? (isScoped ? .descendant : nil)
    }
    var steps = [try step(after: leading ?? .descendant)]
    while true {
      let end = scanner.place
      scanner.skipSpace()
      guard let next = scanner.next, !",)@".unicodeScalars.contains(next) else {
        return CSSSelector.Path(steps: steps, isRelative: leading != nil)
      }
      let isAfterSpace = scanner.place > end
      guard let combinator = combinator() ?? (isAfterSpace ? .descendant : nil) else {
        throw scanner.mistake("'\(next)' cannot stand at column \(scanner.place + 1)")
      }
      steps.append(try step(after: combinator))
    }
  }

  private mutating func combinator() -> CSSSelector.Combinator? {
    scanner.skipSpace()
    defer { scanner.skipSpace() }
    return scanner.take(">") ? .child : scanner.take("+") ? .nextSibling : scanner.take("~") ? .laterSibling : nil
  }

  // MARK: Compound selectors

  private mutating func step(after combinator: CSSSelector.Combinator) throws(HTMLError) -> CSSSelector.Step {
    var step = CSSSelector.Step(combinator: combinator)
    _ = scanner.take(word: "*|")
    let start = scanner.place
    if !scanner.take("*") { step.tag = scanner.identifier()?.lowercased() }
    step.tests = try tests()
    guard scanner.place > start else { throw scanner.expected("a tag, .class, #id, [attribute] or :pseudo-class") }
    return step
  }

  private mutating func tests() throws(HTMLError) -> [CSSSelector.Test] {
    var tests: [CSSSelector.Test] = []
    while true {
      if scanner.take(".") {
        tests.append(.attribute(AttributeTest("class", .hasWord, try identifier("a class"))))
      } else if scanner.take("#") {
        tests.append(.attribute(AttributeTest("id", .equals, try identifier("an id"))))
      } else if scanner.take("[") {
        tests.append(.attribute(try attributeTest()))
      } else if scanner.take(":") {
        tests += try pseudoClass()
      } else {
        return tests
      }
    }
  }

  private mutating func identifier(_ noun: String) throws(HTMLError) -> String {
    if let identifier = scanner.identifier() { return identifier }
    let isDigit = scanner.next.map { $0 >= "0" && $0 <= "9" } == true
    throw scanner.expected(isDigit ? "\(noun) that begins with a letter (else write it as [id='1a'])" : noun)
  }

  private mutating func attributeTest() throws(HTMLError) -> AttributeTest {
    scanner.skipSpace()
    guard let name = scanner.identifier()?.lowercased() else { throw scanner.expected("an attribute's name") }
    scanner.skipSpace()
    if scanner.take("]") { return AttributeTest(name, .exists) }
    guard let comparison = Self.comparisons.first(where: { scanner.take(word: $0.key) })?.value else {
      throw scanner.expected("']' or '='")
    }
    scanner.skipSpace()
    guard let value = try scanner.string() ?? scanner.name() else { throw scanner.expected("a value in quotes") }
    scanner.skipSpace()
    let ignoresCase: Bool? = scanner.take(word: "i") ? true : scanner.take(word: "s") ? false : nil
    scanner.skipSpace()
    try scanner.expect("]")
    return AttributeTest(name, comparison, value, ignoresCase: ignoresCase)
  }

  // MARK: Pseudo-classes

  private mutating func pseudoClass() throws(HTMLError) -> [CSSSelector.Test] {
    guard !scanner.take(":") else {
      throw scanner.mistake("a page has no pseudo-elements; a match gives its text, or with @NAME an attribute")
    }
    let name = try identifier("a pseudo-class").lowercased()
    if name == "empty" { return [.empty] }
    if let definition = Self.definitions[name] {
      var parser = SelectorParser(definition)
      return try parser.tests()
    }
    guard Self.functions.contains(name) else {
      let advice = hint(for: name, among: Self.functions + Self.definitions.keys + ["empty"])
      throw scanner.mistake("there is no pseudo-class \(name.quoted)\(advice)")
    }
    try scanner.expect("(")
    nesting += 1
    guard nesting <= Self.mostNesting else { throw scanner.mistake("it is nested more than \(Self.mostNesting) deep") }
    scanner.skipSpace()
    let test = try argument(of: name)
    scanner.skipSpace()
    try scanner.expect(")")
    nesting -= 1
    return [test]
  }

  private mutating func argument(of function: String) throws(HTMLError) -> CSSSelector.Test {
    switch function {
    case "not": return .not(CSSSelector(paths: try paths(mayBeRelative: false)))
    case "is", "where": return .matches(CSSSelector(paths: try paths(mayBeRelative: false)))
    case "has": return .has(CSSSelector(paths: try paths(mayBeRelative: true)))
    case "lang":
      guard let language = try scanner.string() ?? scanner.identifier() else { throw scanner.expected("a language") }
      return .language(language.lowercased())
    default:
      guard let (step, offset) = positionFormula() else { throw scanner.expected("a position such as 2, odd or 3n+1") }
      let counting = CSSSelector.Counting(isFromEnd: function.holds("last"), isByTag: function.holds("type"))
      return .position(step: step, offset: offset, counting)
    }
  }

  /// The `an+b` of CSS.
  private mutating func positionFormula() -> (step: Int, offset: Int)? {
    if scanner.take(word: "odd") { return (2, 1) }
    if scanner.take(word: "even") { return (2, 0) }
    let firstSign = sign() ?? 1
    let number = scanner.number()
    guard scanner.take(word: "n") else { return number.map { (0, firstSign * $0) } }
    let step = firstSign * (number ?? 1)
    scanner.skipSpace()
    guard let secondSign = sign() else { return (step, 0) }
    scanner.skipSpace()
    return scanner.number().map { (step, secondSign * $0) }
  }

  private mutating func sign() -> Int? { scanner.take("+") ? 1 : scanner.take("-") ? -1 : nil }
}
