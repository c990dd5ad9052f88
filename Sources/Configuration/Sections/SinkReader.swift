import Expressions
import Hashing
import Platform
import PluginKit

/// Reads the entries of `sinks`, by the declarations of their kinds.
struct SinkReader {
  private let keys: SinkKeys
  private let names: Names
  private let inputNames: [String]
  private let skipped: Set<String>
  /// Every feed and stream that no stream reads.
  private let defaultSources: [String]
  /// The `was` of each feed and stream that has one.
  private let formerNames: [String: String]
  private let checker: Checker
  /// The names of the entries, and those that a `was` has claimed.
  private var sinkNames: Set<String> = []
  private var claimedNames: Set<String> = []
  /// The name of the sink that has each path or address.
  private var owners: [String: String] = [:]

  init(types: [SinkType], names: Names, configuration: Configuration, _ checker: Checker) {
    keys = SinkKeys(types)
    self.names = names
    inputNames = configuration.inputs.map(\.name)
    self.checker = checker
    skipped = Set(configuration.skippedFeeds)
    let excluded = skipped.union(configuration.streams.flatMap(\.sources))
    defaultSources = names.emitters.filter { !excluded.contains($0) }
    let renamed = configuration.feeds.map { ($0.name, $0.was) } + configuration.streams.map { ($0.name, $0.was) }
    formerNames = Dictionary(renamed.compactMap { name, was in was.map { (name, $0) } }) { $1 }
  }

  /// Without entries there is one sink, of the first built-in kind, with no options.
  mutating func read(_ members: [YAMLNode.Member]) -> [SinkDefinition] {
    sinkNames = Set(members.map(\.key))
    guard members.isEmpty else { return members.compactMap { sink($0) } }
    let type = keys.types.first { $0.fingerprint == nil }
    let plugin = try? type?.configure(OptionInput(.mapping([]), scope: Scope(now: 0)))
    return [definition(named: plugin?.declaration.name ?? "default", plugin, from: defaultSources)]
  }

  private func definition(named name: String, _ plugin: ConfiguredSink?, from: [String]) -> SinkDefinition {
    var sink = SinkDefinition(name: name, plugin: plugin, from: from)
    sink.formerSources = from.compactMap { formerNames[$0] }
    return sink
  }

  private mutating func sink(_ member: YAMLNode.Member) -> SinkDefinition? {
    checker.checkName(of: member)
    let owner = "the sink \(member.key.quoted)"
    let type = keys.type(of: member.value, checker)
    // If the type is wrong, the keys of every type are accepted.
    let allowed = type.map(keys.all) ?? keys.types.flatMap(keys.all)
    let section = Section(member.value, keys: allowed, at: member.position, checker)
    let from = section[SinkKeys.from].map(sources) ?? defaultSources
    let was = formerName(in: section)
    let isPaused = section.flag(SinkKeys.paused) ?? false
    guard let type else {
      if section[keys.type] == nil { section.reportMissing("'type'", for: owner) }
      return nil
    }
    guard let plugin = plugin(type, in: section.requiring(for: owner)) else { return nil }
    if let destination = plugin.destination { reserve(destination, for: member.key, in: section) }
    if isPaused, !(type.declaration is any CallbackSinkPlugin.Type) {
      let message = "a \(type.name) sink cannot be paused, since each of its clients reads at its own pace"
      checker.report(message, at: section[SinkKeys.paused]?.position)
    }
    var sink = definition(named: member.key, plugin, from: from)
    sink.was = was
    sink.isPaused = isPaused
    sink.fingerprint = Digest(of: type.name + member.position.file.folder).followed(
      by: section.digest(of: type.options.map(Key.ofSink)))
    if let declared = type.fingerprint { sink.fingerprint = sink.fingerprint.followed(by: declared) }
    return sink
  }

  private mutating func formerName(in section: Section) -> String? {
    guard let name = section.text(SinkKeys.was) else { return nil }
    let position = section[SinkKeys.was]?.position
    if sinkNames.contains(name) {
      checker.report("\(name.quoted) is still the name of a sink; 'was' takes a name that is gone", at: position)
    } else if !claimedNames.insert(name).inserted {
      checker.report("another sink has 'was: \(name)' already", at: position)
    }
    return name
  }

  private func sources(_ list: YAMLNode) -> [String] {
    var sources = OrderedTexts()
    for node in list.asList {
      guard let name = checker.text(node) else { continue }
      let glob = Glob(name)
      let matches = glob.hasWildcard ? names.emitters.filter(glob.matches) : names.contains(name) ? [name] : []
      if matches.isEmpty, glob.hasWildcard {
        checker.report("\(name.quoted) matches no feed or stream", at: node.position)
      } else if matches.isEmpty {
        names.reportUnknown(name, at: node.position)
      }
      for match in matches where !glob.hasWildcard || !skipped.contains(match) { sources.add(match) }
    }
    return sources.all
  }

  /// Reports a path or an address that another sink has.
  private mutating func reserve(_ destination: SinkDestination, for sink: String, in section: Section) {
    let place: (key: String, noun: String, option: String)
    switch destination {
    case .path(let path):
      let plain = path.split(separator: "/").reduce(".") {
        $1 == "." ? $0 : $1 == ".." ? Path.folder(of: $0) : $0 + "/" + $1
      }
      place = (plain, "path", "path")
    case .address(let host, let port) where port != 0: place = ("\(host):\(port)", "address", "listen")
    case .address, .standardOutput: return
    }
    guard let other = owners.updateValue(sink, forKey: place.key) else { return }
    checker.report(
      "the sink \(other.quoted) has this \(place.noun) already", at: section.position(of: .value(place.option)))
  }

  // MARK: Options

  /// Options with a wrong value are reported and left out, so that the mistakes in the others are found too.
  private func plugin(_ type: SinkType, in section: Section) -> ConfiguredSink? {
    if type.declaration.runsPrograms { checker.keepInheritedSecrets() }
    var options = constants(type.options, in: section)
    let faults = checker.faults
    if case .mapping(let templates) = section.settings(Reading(variables: [])) { options += templates }
    guard checker.faults == faults else { return nil }
    do {
      let plugin = try type.configure(input(.mapping(options), in: section))
      for mistake in plugin.mistakes + unknownInputs(in: plugin) {
        checker.report(mistake.message, at: section.position(of: mistake.place))
      }
      return plugin
    } catch {
      // A required option that is missing or was left out has been reported.
      let isReported = error.option.map { name in !options.contains { $0.key == name } } ?? false
      if !isReported || checker.faults == 0 {
        checker.report(error.description, at: section.position(of: .key(error.option ?? "")))
      }
      return nil
    }
  }

  private func unknownInputs(in sink: ConfiguredSink) -> [OptionMistake] {
    let named = (sink.declaration as? any InputNamingSink.Type)?.inputNames(in: sink) ?? []
    return named.filter { !inputNames.contains($0) }.map { name in
      OptionMistake("no input is named \(name.quoted)\(name.suggestion(among: inputNames))", at: .key("inputs.\(name)"))
    }
  }

  private func constants(_ options: [OptionDeclaration], in section: Section) -> [(key: String, value: Setting)] {
    options.filter(\.isConstantOfSink).compactMap { option in constant(option, in: section).map { (option.name, $0) } }
  }

  private func constant(_ option: OptionDeclaration, in section: Section) -> Setting? {
    let key = Key.ofSink(option)
    guard let node = section[key] else { return nil }
    /// The value, if the option's own type accepts it.
    func checked(_ value: JSON?, at node: YAMLNode) -> JSON? {
      guard let value else { return nil }
      do throws(OptionError) {
        try option.check(input(.value(value), in: section))
        return value
      } catch {
        if let wanted = error.expectation {
          checker.report(node, isNot: wanted)
        } else {
          checker.report(error.message, at: node.position)
        }
        return nil
      }
    }
    switch option.shape {
    case .mapping(let members):
      return section.section(key).map { .mapping(constants(members, in: $0.requiring(for: option.name.quoted))) }
    case .dictionary(.mapping(let members)):
      return .mapping(
        section.entries(key).map { entry in
          (entry.key, .mapping(constants(members, in: Section(entry.value, keys: key.keys, checker))))
        })
    case .list(let shape):
      let elements = node.asList.map { checked(checker.value($0, as: shape, isSecret: option.isSecret), at: $0) }
      return .value(.array(elements.compactMap { $0 }))
    case .duration: return checked(section.period(key).map { JSON($0.inMicroseconds) }, at: node).map(Setting.value)
    case .size: return checked(section.size(key).map { JSON($0) }, at: node).map(Setting.value)
    default: return checked(section.value(key), at: node).map(Setting.value)
    }
  }

  private func input(_ setting: Setting, in section: Section) -> OptionInput {
    let scope = Scope(now: Instant.now, variables: [OptionInput.homeVariable: JSON(checker.environment["HOME"])])
    return OptionInput(setting, scope: scope, folder: section.position.file.folder)
  }
}

extension Section {
  fileprivate func position(of place: OptionMistake.Place) -> Position {
    switch place {
    case .key(let option): position(ofOption: option) ?? position
    case .value(let option): members[option]?.value.position ?? position
    }
  }
}

extension YAMLNode {
  /// A section of just these keys, with no word about any others.
  func keeping(_ keys: [Key], _ checker: Checker) -> Section {
    let kept = (members ?? []).filter { keys.key(named: $0.key) != nil }
    return Section(YAMLNode(content: .mapping(kept), position: position, end: end), keys: keys, checker)
  }
}
