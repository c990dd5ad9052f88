import Expressions
import Hashing
import Platform
import PluginKit
import Programs

/// The sources and sinks that a configuration may use: the built-in ones, and those of `Plugins/<Any>/plugin.yaml`.
struct PluginCatalog {
  /// A source.
  struct Entry {
    /// The name, summary and options that users see.
    let type: PluginType
    var keys: [Key] { knownKeys.value }
    var declared: Declaration?
    /// Its `plugin.yaml` has a mistake, which has been reported.
    var isBroken = false

    private let knownKeys: Keys

    init(_ type: PluginType) {
      self.type = type
      knownKeys = Keys(of: type)
    }
  }

  /// Worked out once, and only for the sources that a configuration uses.
  private final class Keys {
    private let type: PluginType
    lazy var value = type.options.map(Key.init)

    init(of type: PluginType) { self.type = type }
  }

  /// What the `plugin.yaml` of a source says besides.
  struct Declaration {
    enum Work {
      /// The built-in plugin that it stands on, and that plugin's options.
      case builtIn(PluginType, with: Section)
      case program
    }

    let work: Work
    let file: Section
    let options: DeclaredOptions

    var setsEvery: Bool { file[PluginFileKey.every] != nil }

    func settings(of with: Section) -> Setting {
      with.settings(Reading(variables: ["options", "cursor", "lastSuccess"], declaredOptions: options.all.map(\.name)))
    }

    /// The words of `program`.
    var command: [String] { file.value(PluginFileKey.program)?.array?.compactMap(\.string) ?? [] }
  }

  private(set) var entries: [Entry]
  private(set) var sinks: [SinkType]
  /// What a `plugin.yaml` may stand on. They include those whose names a `plugin.yaml` has taken.
  private let builtIn: [Entry]
  private let builtInSinks: [SinkType]
  /// The file that declares each name. Sinks' names are apart from sources'.
  private var sourceFiles: [String: String] = [:]
  private var sinkFiles: [String: String] = [:]
  private let checker: Checker

  init(builtIn: [PluginType], sinks: [SinkType], folder: String, _ checker: Checker) {
    self.builtIn = builtIn.map(Entry.init)
    self.sinks = sinks
    self.checker = checker
    builtInSinks = sinks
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

  // MARK: Reading a plugin.yaml

  private mutating func declare(_ root: YAMLNode) {
    let faults = checker.faults
    let file = Section(root.withoutExtensions, keys: PluginFileKey.all, checker).requiring(for: "a plugin.yaml")
    if file[PluginFileKey.sink] != nil {
      file.refuse(
        [UseKey.plugin, PluginFileKey.program, PluginFileKey.every, FeedKey.watch, PluginFileKey.budget], beside: "sink"
      )
      return declareSink(file)
    }
    let work = work(in: file)
    var type = PluginType.program
    if case .builtIn(let base, _) = work { type = base }
    guard let name = Self.name(in: file, takenIn: &sourceFiles) else { return }
    let options = DeclaredOptions(in: file)
    type.name = name
    type.summary = file.text(PluginFileKey.summary) ?? ""
    type.options = options.all
    type.every = file.period(PluginFileKey.every) ?? type.every
    type.watch = file.expression(FeedKey.watch)?.source ?? type.watch
    type.budget = file.section(PluginFileKey.budget).map(Budget.init) ?? type.budget
    var entry = Entry(type)
    entry.declared = work.map { Declaration(work: $0, file: file, options: options) }
    if let declared = entry.declared { check(declared) }
    entry.isBroken = work == nil || checker.faults > faults
    // A later release may give a built-in the name of a user's plugin, which must go on working.
    entries.removeAll { $0.type.name.looseName == name.looseName }
    entries.append(entry)
  }

  private mutating func declareSink(_ file: Section) {
    let baseName = file.text(PluginFileKey.sink)
    guard let name = Self.name(in: file, takenIn: &sinkFiles),
      let base = builtInSinks.first(where: { $0.name == baseName })
    else { return }
    // The first kind stays, since a configuration without `sinks` gets it.
    sinks = sinks.prefix(1) + sinks.dropFirst().filter { $0.name.looseName != name.looseName }
    sinks.append(base.declared(as: name, in: file))
  }

  private func work(in file: Section) -> Declaration.Work? {
    guard file[PluginFileKey.program] == nil else {
      file.refuse([UseKey.plugin, UseKey.with], beside: "program")
      return .program
    }
    guard let node = file[UseKey.plugin] else {
      file.reportMissing("'plugin', 'program' or 'sink'", for: "a plugin.yaml")
      return nil
    }
    guard let name = file.text(UseKey.plugin) else { return nil }
    if let base = builtIn.first(where: { $0.type.name.looseName == name.looseName }) {
      return .builtIn(base.type, with: file.with(keys: base.keys, of: base.type.name))
    }
    guard entry(named: name, at: node.position) != nil else { return nil }
    checker.report("a plugin.yaml stands on a built-in plugin, such as http or exec", at: node.position)
    return nil
  }

  /// An unset variable is a mistake only in a feed that uses the plugin.
  private func check(_ declared: Declaration) {
    if case .builtIn(_, let with) = declared.work {
      _ = checker.forgivingUnset { declared.settings(of: with) }
      return
    }
    let (command, unset) = checker.forgivingUnset { declared.command }
    guard unset.isEmpty, command.first?.isEmpty != false else { return }
    checker.report("'program' needs the program's name", at: declared.file[PluginFileKey.program]?.position)
  }

  private static func name(in file: Section, takenIn files: inout [String: String]) -> String? {
    guard let name = file.text(PluginFileKey.name) else { return nil }
    let position = file[PluginFileKey.name]?.position
    if name.isEmpty || !name.allSatisfy({ $0.isLetter || $0.isNumber || $0 == "-" || $0 == "_" }) {
      file.checker.report("a plugin's name is made of letters, digits, '-' and '_'", at: position)
    } else if let path = files[name.looseName] {
      file.checker.report("there is already a plugin \(name.quoted), in \(path)", at: position)
    } else {
      files[name.looseName] = file.position.file.path
      return name
    }
    return nil
  }
}

extension Section {
  /// The `with` of a `plugin.yaml`.
  /// - Parameter base: the name of the plugin or sink whose options these keys are.
  func with(keys: [Key], of base: String) -> Section {
    let node = self[UseKey.with] ?? YAMLNode(nullAt: position)
    return Section(node, keys: keys, at: members[UseKey.with.name]?.position, noun: "option", checker)
      .requiring(for: base)
  }

  fileprivate func refuse(_ keys: [Key], beside other: String) {
    for (key, position) in written(of: keys) {
      checker.report("'\(key.name)' does not go with '\(other)'", at: position)
    }
  }
}
