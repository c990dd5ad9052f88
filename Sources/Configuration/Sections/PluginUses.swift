import Expressions
import Glibc
import Hashing
import PluginKit
import Programs

/// Reads what feeds and dependent calls share: a plugin, its options, and how its requests are tried.
struct PluginUses {
  /// A use whose options have the declared shapes, and that its plugin has yet to judge.
  struct Checked {
    var use: PluginUse
    let entry: PluginCatalog.Entry
    let options: Section
  }

  let catalog: PluginCatalog
  /// The configuration's `defaults`.
  let defaults: Section?
  private let checker: Checker
  private var shared: [String: Section] = [:]

  init(_ outline: Outline, catalog: PluginCatalog, _ checker: Checker) {
    self.catalog = catalog
    self.checker = checker
    defaults = outline.section(TopKey.defaults)
    for member in outline.entries(TopKey.plugins) {
      guard let entry = catalog.entry(named: member.key, at: member.position) else { continue }
      let options = Section(member.value, keys: entry.keys, at: member.position, noun: "option", checker)
      if let first = shared.updateValue(options, forKey: entry.type.name) {
        checker.reportRepeated(member, first: first.position)
      }
      // An unset variable is a mistake only in a feed that uses the plugin and is not optional.
      _ = checker.forgivingUnset { options.settings(Reading(variables: ["each", "cursor", "lastSuccess"])) }
    }
  }

  /// Nil if anything in it is wrong or unset.
  /// - Parameter owner: what messages call it, such as `the feed 'a'`.
  func read(_ section: Section, for owner: String, hasEach: Bool) -> Checked? {
    let faults = checker.faults
    let timeout = section.period(UseKey.timeout)
    let retry = section.section(UseKey.retry)
    let attempts = retry?.integer(UseKey.attempts)
    let backoff = retry?.duration(UseKey.backoff)
    let placeholder = checker.fields(section.entries(UseKey.replaceError)) { checker.value($0, as: .json) }
    guard let entry = catalog.entry(of: section, for: owner) else { return nil }
    let options = options(of: entry, in: section)
    let variables: Set = hasEach ? ["each", "cursor", "lastSuccess"] : ["cursor", "lastSuccess"]
    let settings = options.settings(Reading(variables: variables, keepsSpelling: entry.declared != nil))

    for key in entry.keys where key.isRequired && key.isSecret && settings[key.name]?.constant == "" {
      checker.report("'\(key.name)' is empty", at: options[key]?.position)
    }
    var use = PluginUse(name: entry.type.name, plugin: entry.type, with: settings)
    use.folder = (section[UseKey.with]?.position ?? section.position).file.folder
    use.timeout = timeout ?? use.timeout
    use.retry = RetryPolicy(attempts: attempts ?? use.retry.attempts, backoff: backoff ?? use.retry.backoff)
    use.replaceError = section[UseKey.replaceError] == nil ? nil : placeholder
    use.watch = watch(of: entry.type, at: section.position)
    use.fingerprint = Digest(of: use.name).followed(by: options.digest())
    use.cursorFingerprint = Digest(of: use.name).followed(by: options.digest(of: Self.cursorKeys(of: entry.type)))
    if let declared = entry.declared { apply(declared, of: entry, options: options, to: &use) }
    if use.plugin.runsPrograms { checker.keepInheritedSecrets() }
    return checker.faults == faults ? Checked(use: use, entry: entry, options: options) : nil
  }

  /// Turns a use whose `with` holds the user's options into one of what the `plugin.yaml` stands on.
  private func apply(
    _ declared: PluginCatalog.Declaration, of entry: PluginCatalog.Entry, options: Section, to use: inout PluginUse
  ) {
    let settings = use.with
    let given = entry.keys.compactMap { key in settings[key.name].map { (key: key.name, value: $0) } }
    let defaults = entry.type.options.filter { settings[$0.name] == nil }
      .map { ($0.name, declared.options.fallback(of: $0)) }
    let values = Setting.mapping(given + defaults.map { (key: $0, value: Setting.value($1)) })
    use.folder = declared.file.position.file.folder
    use.fingerprint = use.fingerprint.followed(by: Digest(of: .object(JSONObject(defaults))))
    use.cursorFingerprint = Digest(of: use.name).followed(by: options.digest(of: entry.keys.filter { !$0.isSecret }))
    switch declared.work {
    case .builtIn(let base, let with):
      use.plugin = base
      use.with = declared.settings(of: with)
      use.declaredOptions = values
      use.declaredTypes = entry.type.options
      use.fingerprint = use.fingerprint.followed(by: with.digest())
      use.cursorFingerprint = use.cursorFingerprint.followed(by: with.digest(of: Self.cursorKeys(of: base)))
    case .program:
      use.plugin = entry.type.running(declared.command)
      use.with = values
      use.fingerprint = use.fingerprint.followed(by: declared.file.digest(of: [PluginFileKey.program]))
    }
  }

  /// Makes the plugin as a poll would, and reports the options that it refuses.
  /// Nothing is reported if they depend on a record or a cursor, since there is none yet.
  @discardableResult
  func make(_ checked: Checked, each: FeedDefinition.Each? = nil, isCall: Bool = false) -> (any SourcePlugin)? {
    let use = checked.use
    do {
      let scope = Scope(now: Self.now, variables: each.map { ["each": $0.value] } ?? [:])
      return try use.plugin.make(use.input(scope: scope))
    } catch {
      let needsAPoll = { (template: Template) in
        isCall && (template.usesInput || template.uses(variable: "each")) || template.uses(variable: "cursor")
          || template.uses(variable: "lastSuccess")
      }
      // These options are judged by themselves, so only their own templates can excuse a mistake in them.
      let alone = ["auth", "rules", "slices", "items", "fields", "ignore", "next", "empty"].first {
        error.option?.prefix { $0 != "." } == $0[...]
      }
      let suspect = alone.flatMap { use.with[$0] } ?? use.with
      if suspect.contains(template: needsAPoll) || use.declaredOptions?.contains(template: needsAPoll) == true {
        return nil
      }
      let position = checked.options.position(ofOption: error.option) ?? checked.options.position
      checker.report("\(use.name): \(error)" + (each.map { " (for \($0.key.quoted))" } ?? ""), at: position)
      return nil
    }
  }

  private static var now: Double { Double(time(nil)) }

  private static func cursorKeys(of plugin: PluginType) -> [Key] {
    plugin.options.filter { plugin.cursorOptions.contains($0.name) }.map(Key.init)
  }

  /// The use's own options, over those of `defaults`, over those under `plugins`.
  private func options(of entry: PluginCatalog.Entry, in section: Section) -> Section {
    let node = section[UseKey.with] ?? YAMLNode(nullAt: section.position)
    let position = section.members[UseKey.with.name]?.position
    let dictionaries = entry.type.options.filter(\.shape.isDictionary).map(Key.init)
    return Section(node, keys: entry.keys, at: position, noun: "option", checker)
      .over(shared[entry.type.name], merging: dictionaries).requiring(for: "the plugin \(entry.type.name)")
  }

  private func watch(of plugin: PluginType, at position: Position) -> Expression? {
    guard let source = plugin.watch else { return nil }
    do {
      return try Expression(source)
    } catch {
      checker.report("the watch of the plugin \(plugin.name) does not compile: \(error)", at: position)
      return nil
    }
  }
}

extension OptionType.Shape {
  fileprivate var isDictionary: Bool {
    switch self {
    case .dictionary: true
    case .perPage(let shape): shape.isDictionary
    default: false
    }
  }
}

extension Checker {
  /// A mapping from the fields of a record to what they are set to.
  func fields<Value>(_ members: [YAMLNode.Member], _ read: (YAMLNode) -> Value?) -> [(path: FieldPath, value: Value)] {
    members.compactMap { member in
      let value = read(member.value)
      guard let path = FieldPath(member.key) else {
        let advice = member.key.suggestion(among: FieldPath.settable.map(\.name) + ["data.NAME"])
        report("\(member.key.quoted) is not a field that can be set\(advice)", at: member.position)
        return nil
      }
      return value.map { (path, $0) }
    }
  }
}
