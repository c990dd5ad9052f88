import Platform

/// Why a file is not YAML, in libyaml's words or ours.
struct YAMLSyntaxError: Error {
  static let unquotedTemplate = #"a value with {{ … }} must be quoted here, as in "{{ .title }}""#
  static let unquotedVariable = #"a value with ${…} must be quoted inside {…} or […], as in "${NAME}""#
  static let noBreakSpace = "this is a no-break space; type a plain one"

  let problem: String
  let position: Position
  /// What libyaml was reading, and where that began.
  let context: (words: String, start: Position)?

  init(_ problem: String, at position: Position, within context: (String, Position)? = nil) {
    self.problem = problem
    self.position = position
    self.context = context
  }

  /// The error as a message. For the mistakes that people often make, it says what to type.
  var mistake: YAMLMistake {
    func line(at position: Position) -> [Unicode.Scalar] { Array(position.file.line(position.line).unicodeScalars) }
    let opening = context.flatMap { line(at: $0.start).dropFirst($0.start.column - 1).first }
    let line = line(at: position)
    let rest = line.dropFirst(position.column - 1)
    let isInFlow = context?.words.holds("flow") ?? false
    if rest.first == "\t" || problem.holds("tab character") {
      return YAMLMistake("a tab cannot indent YAML; use spaces", at: position)
    }
    if let pasted = pastingMistake { return pasted }
    if let column = Self.startOfTemplate(in: line.prefix(position.column + 1)) {
      return YAMLMistake(Self.unquotedTemplate, at: position.advanced(by: column - position.column))
    }
    if isInFlow, rest.starts(with: "{{".unicodeScalars) { return YAMLMistake(Self.unquotedTemplate, at: position) }
    if isInFlow, rest.first == "{", line.prefix(position.column - 1).last == "$" {
      return YAMLMistake(Self.unquotedVariable, at: position.advanced(by: -1))
    }
    if let context, let opening {
      if "*&@%`!|>".unicodeScalars.contains(opening), context.words.holds("scanning") {
        return YAMLMistake("a value that starts with '\(opening)' must be quoted", at: context.start)
      }
      if context.words.holds("quoted scalar"), problem.holds("unexpected") {
        return YAMLMistake("this quote is never closed", at: context.start)
      }
      if isInFlow, rest.isEmpty, "{[".unicodeScalars.contains(opening) {
        return YAMLMistake("this '\(opening)' is never closed", at: context.start)
      }
      if problem.holds("could not find expected ':'") {
        return YAMLMistake("expected 'key: value', with a space after the colon", at: context.start)
      }
    }
    return YAMLMistake(problem + advice(at: rest.first, isInFlow: isInFlow), at: position)
  }

  /// A Markdown fence or a no-break space near the error. Text that is copied from a web page brings these along.
  private var pastingMistake: YAMLMistake? {
    for number in [position.line, context?.start.line ?? position.line - 1] {
      let line = Array(position.file.line(number).unicodeScalars)
      func place(_ offset: Int) -> Position { Position(file: position.file, line: number, column: offset + 1) }
      if line.starts(with: "```".unicodeScalars) {
        return YAMLMistake("remove this line; it is Markdown's, and no part of the YAML", at: place(0))
      }
      if let offset = line.firstIndex(of: "\u{A0}"), offset == 0 || ": ".unicodeScalars.contains(line[offset - 1]) {
        return YAMLMistake(Self.noBreakSpace, at: place(offset))
      }
    }
    return nil
  }

  private func advice(at scalar: Unicode.Scalar?, isInFlow: Bool) -> String {
    if problem.holds("mapping values are not allowed") {
      return "; check the indentation, and quote a value that holds ': '"
    }
    if problem.holds("unknown escape") { return "; a backslash stays as it is in single quotes" }
    if problem.holds("expected key") || problem.holds("expected '-'") {
      return "; check the indentation, and put the whole of a value in one pair of quotes"
    }
    guard isInFlow, let context else { return "" }
    if scalar == "[" || scalar == "{" { return "; inside {…} or […], quote a value that holds a bracket" }
    return context.start.line < position.line ? " for the bracket on line \(context.start.line)" : ""
  }

  /// The column of a `{{` that opens a value, outside quotes.
  private static func startOfTemplate(in line: ArraySlice<Unicode.Scalar>) -> Int? {
    var quote: Unicode.Scalar?
    var previous: Unicode.Scalar = ":"
    for (place, scalar) in line.enumerated() where scalar != " " {
      if quote == nil, ":-,[".unicodeScalars.contains(previous) {
        if line[place...].starts(with: "{{".unicodeScalars) { return place + 1 }
        if scalar == "\"" || scalar == "'" { quote = scalar }
      } else if scalar == quote {
        quote = nil
      }
      previous = scalar
    }
    return nil
  }
}
