import PluginKit

/// A key that a mapping of the file may have. Checking and the JSON Schema both read these.
struct Key: Sendable {
  /// What a key's value looks like.
  indirect enum Form: Sendable {
    /// A value without templates.
    case value(OptionType.Shape)
    /// A value whose text may hold templates.
    case setting(OptionType.Shape)
    case section([Key])
    /// A mapping whose keys the user names.
    case named(Form)
    /// A single value stands for a list of one.
    case list(Form)
    case anyOf([Form])
    /// A section with `plugin`, whose `with` takes that plugin's options.
    case pluginUse([Key])
    /// A mapping from plugins' names to their options.
    case optionsByPlugin
    /// A section whose `type` says which other keys it has.
    case sink

    static let text = value(.text)
    static let flag = value(.flag)
    static let duration = value(.duration)
    static let size = value(.size)
    static let any = value(.json)
    static let expression = value(.expression(variables: []))
    static let texts = value(.list(.text))
    static func count(_ range: ClosedRange<Int> = 1...Int.max) -> Form { value(.integer(range)) }
  }

  let name: String
  let form: Form
  let help: String
  var isRequired = false
  var isSecret = false
  var takesNull = false
  var shownDefault: JSON?
  /// The variables that its templates may read, besides those of the section.
  var variables: Set<String> = []

  init(_ name: String, _ form: Form, _ help: String, required: Bool = false, secret: Bool = false) {
    self.name = name
    self.form = form
    self.help = help
    isRequired = required
    isSecret = secret
  }

  init(_ option: OptionDeclaration) {
    self.init(option.name, .setting(option.shape), option.help, required: option.isRequired, secret: option.isSecret)
    shownDefault = option.shownDefault
    takesNull = option.takesNull
    variables = option.variables
  }

  /// The keys of its value, if that is a section.
  var keys: [Key] { form.keys }
}

extension Key.Form {
  var keys: [Key] {
    switch self {
    case .section(let keys), .pluginUse(let keys): keys
    case .named(let form), .list(let form): form.keys
    case .anyOf(let forms): forms.flatMap(\.keys)
    case .value, .setting, .optionsByPlugin, .sink: []
    }
  }
}
