import Expressions
import Hashing
import Platform
import PluginKit

/// The plugins that a configuration may use: the built-in ones, and those of `Plugins/<Any>/plugin.yaml`.
struct PluginCatalog {
  struct Entry {
    /// The name, summary and options that users see.
    let type: PluginType
    let keys: [Key]
    var declared: Declaration?
    /// Its `plugin.yaml` has a mistake, which has been reported.
    var isBroken = false

    init(_ type: PluginType) {
      self.type = type
      keys = type.options.map(Key.init)
    }
  }

  /// How a `plugin.yaml` uses the built-in plugin that it stands on.
  struct Declaration {
    let base: PluginType
    let with: Section
    let setsEvery: Bool
    let options: [String]
    /// The options' defaults as written, by option.
    let defaults: [String: YAMLNode]

    func settings() -> Setting {
      with.settings(Reading(variables: ["options", "cursor", "lastSuccess"], declaredOptions: options))
    }
  }

  private(set) var entries: [Entry]
  /// What a `plugin.yaml` may stand on. It includes a plugin whose name a `plugin.yaml` has taken.
  private let builtIn: [Entry]
  private let checker: Checker

  init(builtIn: [PluginType], folder: String, _ checker: Checker) {
    self.builtIn = builtIn.map(Entry.init)
    self.checker = checker
    entries = self.builtIn
    let pattern = "Plugins/*/plugin.yaml"
    checker.watch(Path.join(folder, pattern))
    for path in Glob(pattern).paths(from: folder) {
      if let root = checker.read(path).flatMap(checker.document) { declare(root) }
    }
  }

  var names: [String] { entries.map(\.type.name) }

  subscript(name: String) -> Entry? {
    entries.first { $0.type.name == name } ?? entries.first { $0.type.name.looseName == name.looseName }
  }

  func entry(named name: String, at position: Position) -> Entry? {
    guard let entry = self[name] else {
      checker.report("unknown plugin \(name.quoted)\(name.suggestion(among: names))", at: position)
      return nil
    }
    return entry.isBroken ? nil : entry
  }

  /// The plugin that a section's `plugin` names.
  func entry(of section: Section, for owner: String) -> Entry? {
    guard let node = section[UseKey.plugin] else {
      section.reportMissing("'plugin'", for: owner)
      return nil
    }
    return section.text(UseKey.plugin).flatMap { entry(named: $0, at: node.position) }
  }

  private mutating func declare(_ root: YAMLNode) {
    let faults = checker.faults
    let file = Section(root.withoutExtensions, keys: PluginFileKey.all, checker).requiring(for: "a plugin.yaml")
    let base = base(of: file)
    guard var type = (base ?? entries.first)?.type, let name = name(in: file) else { return }
    type.name = name
    type.summary = file.text(PluginFileKey.summary) ?? ""
    var defaults: [String: YAMLNode] = [:]
    type.options = options(in: file, defaults: &defaults)
    type.every = file.period(PluginFileKey.every) ?? type.every
    type.watch = file.expression(FeedKey.watch)?.source ?? type.watch
    type.budget = file.section(PluginFileKey.budget).map(Budget.init) ?? type.budget
    var entry = Entry(type)
    if let base {
      let node = file[UseKey.with] ?? YAMLNode(nullAt: root.position)
      let with = Section(node, keys: base.keys, at: file.members[UseKey.with.name]?.position, noun: "option", checker)
      let declaration = Declaration(
        base: base.type, with: with.requiring(for: base.type.name), setsEvery: file[PluginFileKey.every] != nil,
        options: type.options.map(\.name), defaults: defaults)
      // An unset variable is a mistake only in a feed that uses the plugin.
      _ = checker.forgivingUnset(declaration.settings)
      entry.declared = declaration
    }
    entry.isBroken = base == nil || checker.faults > faults
    // A later release may give a built-in the name of a user's plugin, which must go on working.
    entries.removeAll { $0.type.name.looseName == name.looseName }
    entries.append(entry)
  }

  private func base(of file: Section) -> Entry? {
    let name = file.text(UseKey.plugin)?.looseName
    if let base = builtIn.first(where: { $0.type.name.looseName == name }) { return base }
    guard entry(of: file, for: "a plugin.yaml") != nil else { return nil }
    checker.report("a plugin.yaml stands on a built-in plugin, such as http or exec", at: file[UseKey.plugin]?.position)
    return nil
  }

  private func name(in file: Section) -> String? {
    guard let name = file.text(PluginFileKey.name) else { return nil }
    let position = file[PluginFileKey.name]?.position
    if name.isEmpty || !name.allSatisfy({ $0.isLetter || $0.isNumber || $0 == "-" || $0 == "_" }) {
      checker.report("a plugin's name is made of letters, digits, '-' and '_'", at: position)
    } else if let other = self[name], let path = other.declared?.with.position.file.path {
      checker.report("there is already a plugin \(other.type.name.quoted), in \(path)", at: position)
    } else {
      return name
    }
    return nil
  }

  private func options(in file: Section, defaults: inout [String: YAMLNode]) -> [OptionDeclaration] {
    var positions: [String: Position] = [:]
    return file.entries(PluginFileKey.options).map { member in
      if let first = positions.updateValue(member.position, forKey: member.key.looseName) {
        checker.reportRepeated(member, first: first)
      }
      let section = Section(member.value, keys: PluginFileKey.options.keys, checker)
      var option = OptionDeclaration(name: member.key, help: section.text(PluginFileKey.summary) ?? "", shape: .json)
      option.isRequired = section.flag(PluginFileKey.required) ?? false
      option.isSecret = section.flag(PluginFileKey.secret) ?? Secrets.isSecret(name: member.key)
      if let node = section[PluginFileKey.fallback] {
        defaults[member.key] = node
        // An unset variable is a mistake only in a feed that takes the default.
        let value = checker.forgivingUnset { checker.fallback(node, of: option) }.result
        option.shownDefault = option.isSecret ? nil : value
        option.isRequired = false
      }
      return option
    }
  }
}

extension Checker {
  /// The default of an option that a `plugin.yaml` declares.
  func fallback(_ node: YAMLNode, of option: OptionDeclaration) -> JSON? {
    value(node, as: .json, Reading(isSecret: option.isSecret, keepsSpelling: true))
  }
}
