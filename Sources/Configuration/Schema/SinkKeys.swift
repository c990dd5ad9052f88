import PluginKit

/// The keys of an entry of `sinks`, given the kinds of sink that the program has.
struct SinkKeys {
  static let from = Key("from", .texts, "Names or globs. By default, every feed and stream that no stream reads.")
  static let paused = Key("paused", .flag, "Whether it delivers nothing for now. Its records wait.")
  static let was = Key("was", .text, "Its name before a rename, whose place and unwritten records it takes over.")

  let types: [SinkType]
  let type: Key

  init(_ types: [SinkType]) {
    self.types = types
    type = Key("type", .value(.choice(types.map(\.name))), "The kind of sink.", required: true)
  }

  func all(of sink: SinkType) -> [Key] { [type, Self.from, Self.paused, Self.was] + sink.options.map(Key.ofSink) }

  /// The kind that an entry names. Nothing else in the entry is checked.
  func type(of entry: YAMLNode, _ checker: Checker) -> SinkType? {
    let name = entry.keeping([type], checker).text(type)
    return types.last { $0.name == name }
  }
}

extension OptionDeclaration {
  /// Unless a sink's option reads the record or holds an expression, it is a constant, in which `{{` is plain text.
  var isConstantOfSink: Bool { !readsRecord && !shape.holdsExpression }
}

extension OptionType.Shape {
  fileprivate var holdsExpression: Bool {
    switch self {
    case .expression: true
    case .list(let shape), .dictionary(let shape): shape.holdsExpression
    case .mapping(let members): members.contains { $0.shape.holdsExpression }
    default: false
    }
  }
}

extension Key {
  static func ofSink(_ option: OptionDeclaration) -> Key {
    guard option.isConstantOfSink else { return Key(option) }
    var form = Form.value(option.shape)
    if case .mapping(let members) = option.shape { form = .section(members.map(ofSink)) }
    if case .dictionary(.mapping(let members)) = option.shape { form = .named(.section(members.map(ofSink))) }
    var key = Key(option.name, form, option.help, required: option.isRequired, secret: option.isSecret)
    key.shownDefault = option.shownDefault
    return key
  }
}
