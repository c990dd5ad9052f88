import Expressions
import PluginKit

/// How the text in a value is read.
struct Reading {
  /// What its templates may read. Nil where `{{` is plain text.
  var variables: Set<String>?
  /// What `$options` holds, in a `plugin.yaml`.
  var declaredOptions: [String] = []
  var isSecret = false
  /// The name of the header, parameter or variable that it is the value of, if that name is like a secret's.
  var secretName: String?
  /// The innermost declared option that it belongs to.
  var option = ""
  /// A number that would lose its spelling, as the postcode `01234` would, stays text.
  var keepsSpelling = false

  fileprivate func secrecy(of value: String) -> Secrecy {
    let isParameter = !["headers", "env", "config"].contains(option)
    return secretName.flatMap { isParameter ? Secrecy(parameter: $0, value: value) : Secrecy(name: $0) } ?? .certain
  }
}

extension Checker {
  /// A constant of this shape.
  func value(_ node: YAMLNode, as shape: OptionType.Shape, isSecret: Bool = false) -> JSON? {
    value(node, as: shape, Reading(isSecret: isSecret))
  }

  func value(_ node: YAMLNode, as shape: OptionType.Shape, _ reading: Reading) -> JSON? {
    setting(node, as: shape, reading)?.constant
  }

  func text(_ node: YAMLNode) -> String? { value(node, as: .text)?.string }

  func period(_ node: YAMLNode) -> Duration? {
    guard let microseconds = value(node, as: .duration)?.int else { return nil }
    if microseconds >= 1000 { return .microseconds(microseconds) }
    report("expected a duration of 1ms or more", at: node.position)
    return nil
  }

  func setting(_ node: YAMLNode, as shape: OptionType.Shape, _ reading: Reading) -> Setting? {
    var reading = reading
    switch (shape, node.content) {
    case (.perPage(let shape), _):
      reading.variables?.formUnion(["page", "slice"])
      return setting(node, as: shape, reading)
    case (.expression(let variables), _):
      guard let expression = expression(node, variables: variables.union(reading.variables ?? [])) else { return nil }
      check(expression.variableFields, of: expression.source, in: node, areAmong: reading.declaredOptions)
      return .expression(expression)
    case (.either(_, let shape), .mapping): return setting(node, as: shape, reading)
    case (.either(let shape, _), .list), (.either(let shape, _), .scalar): return setting(node, as: shape, reading)
    case (_, .scalar): return scalar(node, as: shape, reading)
    case (.list(let element), .list(let elements)): return list(elements, of: element, reading)
    case (.list(let element), .mapping): return list([node], of: element, reading)
    case (.json, .list(let elements)): return list(elements, of: .json, reading)
    case (.json, .mapping(let members)): return dictionary(members, of: .json, reading)
    case (.dictionary(let shape), .mapping(let members)):
      if reading.option == "headers" { members.forEach(checkHeaderName) }
      return dictionary(members, of: shape, reading)
    case (.mapping(let options), .mapping):
      let section = Section(node, keys: options.map(Key.init), self).requiring(for: "'\(reading.option)'")
      let settings = section.settings(reading)
      // Many services take their key as the user, with no password.
      if reading.option == "basic", settings["password"]?.constant?.string?.isEmpty ?? true {
        keep(secret: settings["user"]?.constant?.string ?? "")
      }
      return settings
    case (.mapping, _), (.dictionary, _): report(node, isNot: "a mapping")
    default: report(node, isNot: "a single value")
    }
    return nil
  }

  private func list(_ elements: [YAMLNode], of shape: OptionType.Shape, _ reading: Reading) -> Setting? {
    let settings = elements.compactMap { setting($0, as: shape, reading) }
    guard settings.count == elements.count else { return nil }
    let constants = settings.compactMap(\.constant)
    return constants.count == settings.count ? .value(.array(constants)) : .list(settings)
  }

  private func dictionary(_ members: [YAMLNode.Member], of shape: OptionType.Shape, _ reading: Reading) -> Setting? {
    let isOfRequest = ["query", "headers", "form", "env", "body", "config"].contains(reading.option)
    let settings = members.compactMap { member -> (key: String, value: Setting)? in
      if member.value.isNull { return (member.key, .value(.null)) }
      var reading = reading
      if isOfRequest, Secrets.isSecret(name: member.key), member.value.text != nil {
        if !reading.isSecret { reading.secretName = member.key }
        reading.isSecret = true
        conceal(member.value)
      }
      return setting(member.value, as: shape, reading).map { (member.key, $0) }
    }
    guard settings.count == members.count else { return nil }
    let constants = settings.compactMap { member in member.value.constant.map { (key: member.key, value: $0) } }
    return constants.count == settings.count ? .value(.object(JSONObject(distinct: constants))) : .mapping(settings)
  }

  private func checkHeaderName(of member: YAMLNode.Member) {
    guard !member.key.isHTTPToken else { return }
    // The name is not repeated: a whole header, pasted as a key, may hold a token.
    report("a header's name is one word of ASCII, without spaces, ':' or brackets", at: member.position)
  }

  private func scalar(_ node: YAMLNode, as shape: OptionType.Shape, _ reading: Reading) -> Setting? {
    // A token may have been written right after `auth:`.
    if reading.option == "auth" { conceal(node) }
    guard let text = expand(node, isSecret: reading.isSecret) else { return nil }
    let joined = text.joined
    if reading.isSecret { keepSecrets(ofOption: text, as: reading.secrecy(of: joined)) }
    if case .url = shape { keepSecrets(ofURL: joined) } else if joined.holds("://") { keepSecrets(ofURL: joined) }
    if let variables = reading.variables, text.hasTemplate {
      guard let template = template(text, in: node, variables: variables) else { return nil }
      check(template.variableFields, of: joined, in: node, areAmong: reading.declaredOptions)
      return .template(template, shape)
    }
    switch shape {
    case .json:
      let typed = node.json
      let isText = typed.string != nil || reading.keepsSpelling && typed.number != nil && typed.text != joined
      return .value(isText ? .string(joined) : typed)
    case .list(.choice(let names)) where joined.holds(","):
      // Services' own manuals write such lists with commas, which no choice holds.
      let words = joined.split { $0 == "," || $0 == " " }.map { YAMLNode(String($0), at: node) }
      return list(words, of: .choice(names), reading)
    case .list(let element): return list([node], of: element, reading)
    case .path where !joined.isEmpty: return .value(.string(path(joined, in: node)))
    case .path: report(node, isNot: "a path")
    case .url: if isURL(joined, in: node) { return .value(.string(joined)) }
    case .mapping, .dictionary: report(node, isNot: "a mapping")
    default:
      do {
        return .value(try shape.conform(.string(joined), folder: node.position.file.folder))
      } catch {
        // The message quotes the value cut short and escaped, where masking would miss it.
        let holdsSecret = text.pieces.contains { secrets.contains($0.text) }
        report(holdsSecret ? "the secret that this holds is no valid value here" : error.message, at: node.position)
      }
    }
    return nil
  }

  private func isURL(_ text: String, in node: YAMLNode) -> Bool {
    if let address = WebAddress(text), address.isHTTP {
      hosts.insert(address.host)
      return true
    }
    if isReplay, text.hasPrefix(Self.replayedSecret) { return true }
    report("expected a URL that starts with https:// or http:// and a host", at: node.position)
    return false
  }
}

extension YAMLNode {
  fileprivate init(_ text: String, at node: YAMLNode) {
    self.init(content: .scalar(text, .quoted), position: node.position, end: node.end)
  }
}

extension Setting {
  var constant: JSON? { if case .value(let value) = self { value } else { nil } }
}
