import JSONValue
import Platform

/// Text in which each `{{ expression }}` stands for the expression's first result.
package struct Template: Sendable {
  package enum Piece: Sendable, Equatable {
    /// Text that may hold `{{ … }}`.
    case source(String)
    /// Text that never opens a template, nor ends a string within one: the value of a `${NAME}`.
    case literal(String)
  }

  /// One `{{ … }}`, and the text from there to the next.
  private struct Slot {
    let expression: Expression
    let offset: Int
    let textAfter: String
  }

  package var source: String { sourceText.text }
  /// The text before the first `{{`.
  package let literalPrefix: String

  private let sourceText: SourceText
  private let slots: [Slot]

  package init(_ source: String, variables: Set<String> = []) throws(ExpressionError) {
    try self.init(pieces: [.source(source)], variables: variables)
  }

  package init(pieces: [Piece], variables: Set<String> = []) throws(ExpressionError) {
    let source = SourceText(joining: pieces)
    var slots: [Slot] = []
    var start = source.nextOpening(from: 0)
    literalPrefix = String(decoding: source.bytes[..<start], as: UTF8.self)
    while start < source.bytes.count {
      var parser = Parser(source, variables: variables)
      let (root, end) = try parser.template(openedAt: start)
      let next = source.nextOpening(from: end)
      let text = String(decoding: source.bytes[end..<next], as: UTF8.self)
      slots.append(Slot(expression: Expression(root, parsedBy: parser), offset: start, textAfter: text))
      start = next
    }
    self.sourceText = source
    self.slots = slots
  }

  /// The text, if it holds no `{{ … }}`.
  package var constant: String? { slots.isEmpty ? literalPrefix : nil }
  package var usesNow: Bool { slots.contains { $0.expression.usesNow } }
  package var usesInput: Bool { slots.contains { $0.expression.usesInput } }
  package var variableFields: [Expression.VariableField] { slots.flatMap(\.expression.variableFields) }
  package func uses(variable: String) -> Bool { slots.contains { $0.expression.uses(variable: variable) } }

  /// Whether the literal start reaches past `scheme://host`, so that nothing after it can change the origin.
  package var fixesOrigin: Bool {
    literalPrefix.utf8.count { $0 == UInt8(ascii: "/") } >= 3 || literalPrefix.utf8.contains(UInt8(ascii: "?"))
  }

  /// The result with its own type if this is one template alone; else the text.
  package func value(_ input: JSON, in scope: Scope) throws(ExpressionError) -> JSON {
    if let lone { return try lone.first(input, in: scope) }
    return .string(try text(input, in: scope))
  }

  /// The text, with null as nothing and any other result that is not text as JSON.
  package func text(_ input: JSON, in scope: Scope) throws(ExpressionError) -> String {
    try text(input, in: scope) { result, _ in result }
  }

  /// The same, with each result passed through `escape`.
  package func text(_ input: JSON, in scope: Scope, escaping escape: (_ result: String, Expression) -> String)
    throws(ExpressionError) -> String
  {
    var text = literalPrefix
    for slot in slots {
      text += escape(try slot.expression.first(input, in: scope).text ?? "", slot.expression)
      text += slot.textAfter
    }
    return text
  }

  /// The text with each result percent-encoded, but for one at the very start and for `/` in the path.
  ///
  /// Nil for one template alone that is null. A result that makes a `..` segment is an error.
  package func url(_ input: JSON, in scope: Scope) throws(ExpressionError) -> String? {
    if let lone { return try lone.first(input, in: scope).text }
    var url = URLDraft()
    url.append(verbatim: literalPrefix)
    for slot in slots {
      let result = try slot.expression.first(input, in: scope).text ?? ""
      if slot.offset == 0 {
        url.append(verbatim: result)
      } else {
        url.append(result: result, from: slot.offset, before: slot.textAfter)
      }
      url.append(verbatim: slot.textAfter)
    }
    if let offset = url.originOfParentSegment {
      throw sourceText.error("a template may not put a `..` segment into a URL's path", at: offset)
    }
    return url.bytes.text
  }

  private var lone: Expression? {
    slots.count == 1 && literalPrefix.isEmpty && slots[0].textAfter.isEmpty ? slots[0].expression : nil
  }
}

extension SourceText {
  fileprivate init(joining pieces: [Template.Piece]) {
    var text = ""
    var literals: [Range<Int>] = []
    for piece in pieces {
      switch piece {
      case .source(let part): text += part
      case .literal(let part):
        literals.append(text.utf8.count..<text.utf8.count + part.utf8.count)
        text += part
      }
    }
    self.init(text, literals: literals)
  }

  /// The place of the next `{{`, or the end.
  fileprivate func nextOpening(from start: Int) -> Int {
    var start = start
    while let place = bytes.firstIndex(ofRun: [0x7B, 0x7B], from: start) {
      if !isLiteral(at: place) && !isLiteral(at: place + 1) { return place }
      start = place + 1
    }
    return bytes.count
  }
}
