import Expressions

/// An option that is a jq expression over the record.
struct StepExpression: OptionValue {
  let expression: Expression

  static let optionType = OptionType(.expression(variables: []))

  static func read(_ input: OptionInput) -> StepExpression? { Expression.read(input).map(StepExpression.init) }

  /// The expression as it was written, for a step's `stateIdentity`.
  var source: JSON { .string(expression.source) }
}

/// An option that maps fields of the record, such as `title` or `data.price`, to expressions.
struct FieldExpressions: OptionValue {
  let fields: [(path: FieldPath, expression: Expression)]

  static let optionType = OptionType(.dictionary(.expression(variables: [])))

  static func read(_ input: OptionInput) -> FieldExpressions? {
    guard case .mapping(let members) = input.setting else { return nil }
    let fields = members.compactMap { key, value -> (path: FieldPath, expression: Expression)? in
      guard let path = FieldPath(key), case .expression(let expression) = value else { return nil }
      return (path, expression)
    }
    return FieldExpressions(fields: fields)
  }
}
