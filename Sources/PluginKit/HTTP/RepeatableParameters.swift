/// An option such as `query` or `form`, in which a list repeats its name: `{tag: [a, b]}` is `tag=a&tag=b`.
package struct RepeatableParameters: OptionValue {
  package let parameters: Parameters

  package static var optionType: OptionType { OptionType(.dictionary(.list(.text))) }

  /// A value that comes out null is left out.
  package static func read(_ input: OptionInput) throws(OptionError) -> RepeatableParameters? {
    guard let members = try input.json().object else { return nil }
    var parameters = Parameters()
    for (name, values) in members {
      for value in values.array ?? [values] {
        if let text = value.text { parameters.entries.append((name, text)) }
      }
    }
    return RepeatableParameters(parameters: parameters)
  }
}
