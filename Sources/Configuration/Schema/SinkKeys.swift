import PluginKit

/// The keys of an entry of `sinks`, given the kinds of sink that the program has.
struct SinkKeys {
  static let from = Key("from", .texts, "Names or globs. By default, every feed and stream that no stream reads.")

  let types: [SinkType]
  let type: Key

  init(_ types: [SinkType]) {
    self.types = types
    type = Key("type", .value(.choice(types.map(\.name))), "The kind of sink.", required: true)
  }

  func all(of sink: SinkType) -> [Key] { [type, Self.from] + sink.options.map(Key.ofSink) }

  /// The kind that an entry names. Nothing else in the entry is checked.
  func type(of entry: YAMLNode, _ checker: Checker) -> SinkType? {
    let name = entry.keeping([type], checker).text(type)
    return types.first { $0.name == name }
  }
}

extension Key {
  /// Unless the option reads the record, it is a constant, in which `{{` is plain text.
  static func ofSink(_ option: OptionDeclaration) -> Key {
    guard !option.readsRecord else { return Key(option) }
    var form = Form.value(option.shape)
    if case .mapping(let members) = option.shape { form = .section(members.map(ofSink)) }
    var key = Key(option.name, form, option.help, required: option.isRequired, secret: option.isSecret)
    key.shownDefault = option.shownDefault
    return key
  }
}
