import Expressions
import Hashing
import PluginKit
import Steps

/// Reads the `steps` of one stream, and checks each against its declaration.
struct StepReader {
  let stream: String
  let uses: PluginUses
  let checker: Checker

  func read(_ node: YAMLNode) -> StepDefinition? {
    var node = node
    if let name = node.text, !node.isNull {
      node.content = .mapping([
        YAMLNode.Member(key: name, position: node.position, value: YAMLNode(nullAt: node.position))
      ])
    } else if node.members?.isEmpty ?? true {
      checker.report(node, isNot: "a step, such as 'filter: .title'")
      return nil
    }
    let entry = Section(node, keys: StepKey.all, noun: "step", checker)
    let written = entry.written(of: StepKey.all)
    for other in written.dropFirst() {
      checker.report("each step is an entry of its own; start '\(other.key.name)' with '- '", at: other.position)
    }
    // Read the extra steps too, so that their mistakes are reported in the same run.
    let steps = written.map { key, position -> StepDefinition? in
      guard let kind = standardSteps.first(where: { $0.name == key.name }) else { return nil }
      return step(kind, key: key, in: entry, at: position)
    }
    return steps.first ?? nil
  }

  private func step<Kind: StepKind>(_ kind: Kind.Type, key: Key, in entry: Section, at position: Position)
    -> StepDefinition?
  {
    let owner = "'\(key.name)'"
    let faultsBefore = checker.faults
    var section: Section?
    var call: CallDefinition?
    let options: Kind.Options?
    if entry[key] == nil {
      options = Kind.optionsWhenBare
      if options == nil { checker.report("\(owner) needs a value", at: position) }
    } else if let node = entry[key], case .mapping(let declared) = Kind.optionType.shape {
      let mapping = Section(node, keys: key.keys, at: position, checker).requiring(for: owner)
      section = mapping
      options = decode(settings(declared, in: mapping), faultsBefore: faultsBefore, at: position)
      if Kind.callsPlugin { call = self.call(in: mapping, for: owner) }
    } else {
      options = setting(key, in: entry).flatMap { decode($0, faultsBefore: faultsBefore, at: position) }
    }
    guard let options, call != nil || !Kind.callsPlugin else { return nil }
    do {
      return StepDefinition(kind: try Kind(options: options), optionsHash: entry.digest(of: [key]), call: call)
    } catch {
      // An option that was wrong or misspelled looks as if it were missing, and has been reported already.
      let areOptionsComplete = checker.faults == faultsBefore
      switch error {
      case .invalid(let option, let message):
        checker.report(message, at: section?.members[option]?.value.position ?? position)
      case .misplaced(let option, let message):
        if areOptionsComplete { checker.report(message, at: section?.members[option]?.position ?? position) }
      case .missing(let what):
        if areOptionsComplete { checker.report("\(owner) needs \(what)", at: position) }
      }
      return nil
    }
  }

  private func decode<Options: OptionValue>(_ setting: Setting, faultsBefore: Int, at position: Position) -> Options? {
    do {
      return try Options.read(OptionInput(setting, scope: Scope(now: 0)))
    } catch {
      if checker.faults == faultsBefore { checker.report(error.description, at: position) }
      return nil
    }
  }

  /// The valid ones among a step's options.
  private func settings(_ options: [OptionDeclaration], in section: Section) -> Setting {
    .mapping(
      options.compactMap { option in
        let key = StepKey.key(for: option)
        guard case .duration = option.shape else { return setting(key, in: section).map { (key.name, $0) } }
        return section.period(key).map { (key.name, .value(JSON($0.inMicroseconds))) }
      })
  }

  private func setting(_ key: Key, in section: Section) -> Setting? {
    guard let node = section[key] else { return nil }
    if case .value(let shape) = key.form { return checker.setting(node, as: shape, Reading()) }
    let fields = checker.fields(section.entries(key)) { checker.expression($0) }
    return .mapping(fields.map { ($0.path.description, .expression($0.value)) })
  }

  private func call(in options: Section, for owner: String) -> CallDefinition? {
    let feedOnlyKeys = FeedKey.all.filter { $0.name != UseKey.timeout.name && $0.name != UseKey.retry.name }
    let section = options.over(uses.defaults, merging: [UseKey.retry], except: feedOnlyKeys)
    // `$each` is that of the record's feed.
    guard let checked = uses.read(section, for: owner, hasEach: true) else { return nil }
    if uses.make(checked, isCall: true)?.behavior.lifetime.runsOn == true {
      checker.notices.append(
        "\(owner) in the stream \(stream.quoted) calls \(checked.use.name), which keeps running like a feed. "
          + "A call emits its results only when it ends, so this one may never emit anything")
    }
    return CallDefinition(source: checked.use, retryFor: section.section(UseKey.retry)?.period(StepKey.retryFor))
  }
}
