import JSONValue

/// A builtin that applies a regular expression to its input.
private final class Matching: Node, @unchecked Sendable {
  typealias Body =
    @Sendable (_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Emit) throws -> Void

  private let pattern: Node
  private let flags: Node?
  /// Set where the pattern and the flags are written out, so that a mistake in them is found at once.
  private let compiled: Regex?
  private let body: Body

  /// `isSingle` tells, of the compiled expression if there is one, whether `body` has at most one result.
  init(
    _ pattern: Node, flags: Node?, others: [Node] = [], at offset: Int, isSingle: (Regex?) -> Bool,
    _ body: @escaping Body
  ) throws {
    self.pattern = pattern
    self.flags = flags
    self.body = body
    if let pattern = pattern.constant, flags == nil || flags?.constant != nil {
      compiled = try Regex(Self.key(pattern, flags?.constant))
    } else {
      compiled = nil
    }
    let children = [pattern] + (flags.map { [$0] } ?? []) + others
    super.init(at: offset, children: children, isSingle: isSingle(compiled) ? nil : false, usesInput: true)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    if let compiled { return try apply(compiled, to: input.value, context, emit) }
    try pattern.values(input.value, context) { pattern in
      guard let flags else { return try apply(regex(pattern, nil, context.run), to: input.value, context, emit) }
      try flags.values(input.value, context) {
        try apply(regex(pattern, $0, context.run), to: input.value, context, emit)
      }
    }
  }

  private func apply(_ regex: Regex, to input: JSON, _ context: Context, _ emit: Emit) throws {
    context.run.place = offset
    guard let text = input.string else { throw Failure(input, "cannot be matched, as it is not a string") }
    try text.withBytes { try body(regex, $0, context, emit) }
  }

  private func regex(_ pattern: JSON, _ flags: JSON?, _ run: Run) throws -> Regex {
    run.place = offset
    let key = try Self.key(pattern, flags)
    let length = key.pattern.text.utf8.count + key.flags.utf8.count
    try run.scan(bytes: 64 + length)
    if let known = run.regexes[key] { return known }
    try run.spend(100 + length * 16)
    if run.regexes.count >= 256 { run.regexes.removeAll() }
    let began = run.stopwatch.start()
    let regex = Result { try Regex(key) }
    try run.spend(run.stopwatch.steps(since: began))
    run.regexes[key] = try regex.get()
    return try regex.get()
  }

  /// A lone argument may be `[pattern, flags]`.
  private static func key(_ pattern: JSON, _ flags: JSON?) throws -> Regex.Key {
    if flags == nil, pattern.array?.isEmpty == false { return try key(pattern[0], pattern[1]) }
    guard let text = pattern.string else {
      throw flags == nil ? Failure("\(pattern.typeName) not a string or array") : Failure(pattern, "is not a string")
    }
    if let flags, !flags.isNull, flags.string == nil { throw Failure(flags, "is not a string") }
    return Regex.Key(pattern: ByteKey(text), flags: flags?.string ?? "")
  }
}

/// The builtins of regular expressions.
extension Builtin {
  static var regexes: Table {
    let (test, scan) = (matching(isSingle: { _ in true }, test), matching(isSingle: { _ in false }, scan))
    let (match, capture) = (matching(match), matching(capture))
    let splits = matching(isSingle: { _ in false }, splits)
    return [
      ("test/1", test), ("test/2", test), ("match/1", match), ("match/2", match),
      ("capture/1", capture), ("capture/2", capture), ("scan/1", scan), ("scan/2", scan),
      ("splits/1", splits), ("splits/2", splits), ("split/2", .definition("[splits(f; g)]")),
      ("sub/2", substituting(all: false)), ("sub/3", substituting(all: false)),
      ("gsub/2", substituting(all: true)), ("gsub/3", substituting(all: true)),
    ]
  }

  private static func matching(
    isSingle: @escaping @Sendable (Regex?) -> Bool = { $0?.isGlobal == false }, _ body: @escaping Matching.Body
  ) -> Builtin {
    .node { arguments, offset in
      try Matching(arguments[0], flags: arguments.dropFirst().first, at: offset, isSingle: isSingle, body)
    }
  }

  private static func test(_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Node.Emit) throws
  {
    try emit(Traced(.bool(regex.isFound(in: text, context.run))))
  }

  private static func match(_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Node.Emit)
    throws
  {
    var counted = (bytes: 0, codePoints: 0)
    func describe(_ range: Range<Int>?) throws -> JSONObject {
      try context.run.allocate(members: 4)
      guard let range else { return ["offset": -1, "string": .null, "length": 0] }
      // Offsets are in code points. Counting on from the last one keeps a global match linear.
      let between = min(counted.bytes, range.lowerBound)..<max(counted.bytes, range.lowerBound)
      try context.run.scan(bytes: between.count)
      counted.codePoints += text.codePoints(in: between) * (range.lowerBound < counted.bytes ? -1 : 1)
      counted.bytes = range.lowerBound
      let string = try context.run.string(text, range)
      return ["offset": JSON(counted.codePoints), "length": JSON(text.codePoints(in: range)), "string": string]
    }
    try regex.matches(in: text, all: regex.isGlobal, context.run) { match in
      var result = try describe(match.whole)
      let captures = try zip(match.groups, regex.names).map { range, name in
        var capture = try describe(range)
        capture["name"] = JSON(name)
        return JSON.object(capture)
      }
      result["captures"] = .array(captures)
      try emit(Traced(.object(result)))
    }
  }

  private static func namedGroups(_ match: Regex.Match, _ regex: Regex, _ text: UnsafeRawBufferPointer, _ run: Run)
    throws -> JSON
  {
    var groups = JSONObject()
    for case (let range, let name?) in zip(match.groups, regex.names) {
      try run.allocate(members: 1)
      groups[name] = try range.map { try run.string(text, $0) } ?? JSON.null
    }
    return .object(groups)
  }

  private static func capture(_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Node.Emit)
    throws
  {
    try regex.matches(in: text, all: regex.isGlobal, context.run) {
      try emit(Traced(namedGroups($0, regex, text, context.run)))
    }
  }

  private static func scan(_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Node.Emit) throws
  {
    try regex.matches(in: text, all: true, context.run) { match in
      if match.groups.isEmpty { return try emit(Traced(context.run.string(text, match.whole))) }
      try context.run.allocate(elements: match.groups.count)
      try emit(Traced(.array(match.groups.map { try $0.map { try context.run.string(text, $0) } ?? .null })))
    }
  }

  private static func splits(_ regex: Regex, _ text: UnsafeRawBufferPointer, _ context: Context, _ emit: Node.Emit)
    throws
  {
    var start = 0
    try regex.matches(in: text, all: true, context.run) { match in
      try emit(Traced(context.run.string(text, start..<max(start, match.whole.lowerBound))))
      start = match.whole.upperBound
    }
    try emit(Traced(context.run.string(text, start..<text.count)))
  }

  /// Where the replacement has several results, the nth of them at each match make the nth output.
  private static func substituting(all: Bool) -> Builtin {
    .node { arguments, offset in
      let replacement = arguments[1]
      return try Matching(
        arguments[0], flags: arguments.dropFirst(2).first, others: [replacement], at: offset, isSingle: { _ in true }
      ) { regex, text, context, emit in
        let run = context.run
        var outputs = [JSON]()
        var start = 0
        try regex.matches(in: text, all: all || regex.isGlobal, run) { match in
          let gap = try run.string(text, start..<max(start, match.whole.lowerBound))
          var place = 0
          try replacement.values(namedGroups(match, regex, text, run), context) { inserted in
            if place == outputs.count { outputs.append("") }
            run.place = offset
            try Operator.add.apply(to: &outputs[place], gap, run)
            try Operator.add.apply(to: &outputs[place], inserted, run)
            place += 1
          }
          start = match.whole.upperBound
        }
        if outputs.isEmpty { return try emit(Traced(run.string(text, 0..<text.count))) }
        for place in outputs.indices {
          try Operator.add.apply(to: &outputs[place], run.string(text, start..<text.count), run)
          try emit(Traced(outputs[place]))
        }
      }
    }
  }
}
