import Expressions

/// An option whose templates are filled in each time it is used, with the time and the variables of that moment.
package struct LateOption<Value: OptionValue>: OptionValue {
  package let input: OptionInput

  package static var optionType: OptionType { Value.optionType }

  package static func read(_ input: OptionInput) -> LateOption? {
    if case .value(.null) = input.setting { nil } else { LateOption(input: input) }
  }

  /// - Parameter variables: those that the templates read besides the feed's.
  package func value(at now: Instant, variables: JSONObject = [:]) throws(OptionError) -> Value? {
    var input = input
    input.scope.now = Scope(now: now).now
    for (name, value) in variables { input.scope.variables[name] = value }
    return try Value.read(input)
  }
}
