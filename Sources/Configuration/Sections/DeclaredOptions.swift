import Platform
import PluginKit

/// The `options` of a `plugin.yaml`.
struct DeclaredOptions {
  private(set) var all: [OptionDeclaration] = []
  /// The defaults as written, by option.
  private var defaults: [String: YAMLNode] = [:]
  private let checker: Checker

  init(in file: Section) {
    checker = file.checker
    var positions: [String: Position] = [:]
    for member in file.entries(PluginFileKey.options) {
      if let first = positions.updateValue(member.position, forKey: member.key.looseName) {
        checker.reportRepeated(member, first: first)
      }
      add(member.key, Section(member.value, keys: PluginFileKey.options.keys, checker))
    }
  }

  /// An option's default, or null. An unset variable in it is reported.
  func fallback(of option: OptionDeclaration) -> JSON {
    let reading = Reading(isSecret: option.isSecret, keepsSpelling: true)
    return defaults[option.name].flatMap { checker.value($0, as: option.shape, reading) } ?? .null
  }

  private mutating func add(_ name: String, _ section: Section) {
    var option = OptionDeclaration(
      name: name, help: section.text(PluginFileKey.summary) ?? "", shape: shape(in: section))
    option.isRequired = section.flag(PluginFileKey.required) ?? false
    option.isSecret = section.flag(PluginFileKey.secret) ?? Secrets.isSecret(name: name)
    if let node = section[PluginFileKey.fallback] {
      defaults[name] = node
      // An unset variable is a mistake only in a feed that takes the default.
      var value = checker.forgivingUnset { fallback(of: option) }.result
      if case .duration = option.shape { value = JSON(value.int.map { Duration.microseconds($0).readable }) }
      option.shownDefault = option.isSecret || value.isNull ? nil : value
      option.isRequired = false
    }
    all.append(option)
  }

  private func shape(in section: Section) -> OptionType.Shape {
    let type = section.text(PluginFileKey.type)
    guard let choices = section.value(PluginFileKey.choices)?.array?.compactMap(\.string) else {
      return PluginFileKey.types.first { $0.name == type }?.shape ?? .json
    }
    let position = section[PluginFileKey.choices]?.position
    if choices.isEmpty { checker.report("'choices' needs at least one", at: position) }
    if ![nil, "text", "list"].contains(type) {
      checker.report("'choices' goes with the type text or list", at: position)
    }
    return type == "list" ? .list(.choice(choices)) : .choice(choices)
  }
}
