import Platform

/// The `plugin.yaml` of a Swift plugin, and the way back from its options to those of the plugin.
package enum PluginManifest {
  package static func yaml(of plugin: PluginType, program: String) -> String {
    let budget: JSONObject = [
      "rate": JSON(plugin.budget?.rate?.description), "quota": JSON(plugin.budget?.quota?.description),
      "connections": JSON(plugin.budget?.connections),
    ]
    let head: JSONObject = [
      "name": .string(plugin.name), "summary": .string(plugin.summary), "every": .string(plugin.every.readable),
      "watch": JSON(plugin.watch), "budget": plugin.budget == nil ? .null : budget.withoutNulls,
      "program": [.string(program)],
    ]
    var lines = head.filter { !$0.value.isNull }.map { "\($0.key): \(flow($0.value))" }
    if !plugin.options.isEmpty { lines += ["options:"] + plugin.options.map { "  \($0.name): \(flow(entry(of: $0)))" } }
    return lines.map { $0 + "\n" }.joined()
  }

  /// The options of a `poll` message, as the plugin decodes them.
  static func setting(of values: JSON, for options: [OptionDeclaration]) throws(OptionError) -> Setting {
    var given = JSONObject()
    for option in options where !values[option.name].isNull {
      do {
        let value = try option.shape.conform(withUnit(values[option.name], option.shape), folder: ".")
        // The scheduler fills in the defaults, but a plugin may ask whether the user has set an option.
        let fallback = try? option.shownDefault.map {
          try option.shape.conform(withUnit($0, option.shape), folder: ".")
        }
        if value != fallback { given[option.name] = value }
      } catch {
        throw OptionError(error.description, option: option.name)
      }
    }
    return .value(.object(given))
  }

  private static func withUnit(_ value: JSON, _ shape: OptionType.Shape) -> JSON {
    guard let number = value.number else { return value }
    return switch shape {
    case .duration: "\(number)s"
    case .size: "\(number)B"
    default: value
    }
  }

  private static func entry(of option: OptionDeclaration) -> JSON {
    var entry: JSONObject = ["type": JSON(typeName(of: option.shape))]
    switch option.shape {
    case .choice(let names), .list(.choice(let names)): entry["choices"] = .array(names.map(JSON.string))
    default: break
    }
    if option.isRequired { entry["required"] = true }
    if holdsSecret(option) { entry["secret"] = true }
    entry["default"] = option.shownDefault
    entry["summary"] = .string(option.help)
    return entry.withoutNulls
  }

  /// Nil for a shape that a `plugin.yaml` cannot declare. The plugin then checks the value at each poll.
  private static func typeName(of shape: OptionType.Shape) -> String? {
    switch shape {
    case .text: "text"
    case .url: "url"
    case .path: "path"
    case .integer, .number: "number"
    case .flag: "flag"
    case .duration: "duration"
    case .list: "list"
    default: nil
    }
  }

  private static func holdsSecret(_ option: OptionDeclaration) -> Bool {
    switch option.shape {
    case .mapping(let members), .list(.mapping(let members)): option.isSecret || members.contains(where: holdsSecret)
    default: option.isSecret
    }
  }

  /// A value on one line of YAML, in which no `${…}` is read as a variable.
  private static func flow(_ value: JSON) -> String {
    switch value {
    case .array(let elements): "[" + elements.map(flow).joined(separator: ", ") + "]"
    case .object(let members):
      "{" + members.map { "\(flow(.string($0.key))): \(flow($0.value))" }.joined(separator: ", ") + "}"
    case .string(let text) where isPlainWord(text): text
    default: value.serialized.replacing("${", by: "$${").text
    }
  }

  private static func isPlainWord(_ text: String) -> Bool {
    !["", "true", "false", "null"].contains(text.lowercased()) && text.utf8.allSatisfy(\.isASCIILetter)
  }
}
