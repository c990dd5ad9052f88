import Records

/// The web sink's option `inputs`: for some inputs, the label of their field, and the choices that make it a menu.
struct InputFields: OptionValue {
  private struct Field: PluginOptions {
    @Option("What the page calls the input. By default its name.") var label: String?
    @Option("The values to choose from, which make the field a menu.") var choices: [JSON] = []
  }

  var json: JSON = [:]

  static var optionType: OptionType { OptionType(.dictionary(Field.optionType.shape)) }

  static func read(_ input: OptionInput) throws(OptionError) -> InputFields? {
    try input.json().object.map { InputFields(json: .object($0)) }
  }
}
