import PluginKit

/// The JSON Schema (draft 7, which editors know best) of `plugins.yaml`.
///
/// It offers keys and choices as they are documented, and accepts the other spellings that the loader does.
package enum ConfigurationSchema {
  package static func json(plugins: [PluginType], sinks: [SinkType]) -> JSON {
    let writer = SchemaWriter(plugins: plugins, sinks: SinkKeys(sinks))
    var schema = writer.mapping(TopKey.all, allowingExtensions: true)
    schema["$schema"] = "http://json-schema.org/draft-07/schema#"
    schema["title"] = "plugins.yaml"
    schema["definitions"] = .object(
      JSONObject(plugins.map { (SchemaWriter.definition(of: $0), writer.options(of: $0)) }))
    return .object(schema)
  }
}

private struct SchemaWriter {
  let plugins: [PluginType]
  let sinks: SinkKeys

  private static let scalar: JSON = ["type": ["string", "number", "boolean", "null"]]

  static func definition(of plugin: PluginType) -> String { "options-of-\(plugin.name)" }

  /// None is required here, since any may come from `plugins` or `defaults`.
  func options(of plugin: PluginType) -> JSON {
    var schema = mapping(plugin.options.map(Key.init), isComplete: false)
    schema["description"] = .string(plugin.summary)
    return .object(schema)
  }

  /// - Parameter isComplete: whether its required keys must stand in it.
  func mapping(_ keys: [Key], isComplete: Bool = true, allowingExtensions: Bool = false) -> JSONObject {
    var others = JSONObject(keys.map { ("^(?!\(Self.escaped($0.name))$)\(Self.spellings($0.name))$", [:]) })
    others[allowingExtensions ? "^([xX][-_].*|<<)$" : "^<<$"] = [:]
    var schema: JSONObject = [
      "type": ["object", "null"], "properties": .object(JSONObject(keys.map { ($0.name, property($0)) })),
      "patternProperties": .object(others), "additionalProperties": false,
    ]
    let required = keys.filter { $0.isRequired && isComplete }.map { key -> JSON in
      let isSpelledOtherwise: JSON = ["propertyNames": ["not": Self.text("^(<<|\(Self.spellings(key.name)))$")]]
      return ["anyOf": [["required": [.string(key.name)]], ["not": isSpelledOtherwise]]]
    }
    if !required.isEmpty { schema["allOf"] = .array(required) }
    return schema
  }

  private func property(_ key: Key) -> JSON {
    var schema = schema(of: key.form).object ?? [:]
    (schema["description"], schema["default"]) = (.string(key.help), key.shownDefault)
    return .object(schema)
  }

  private func schema(of form: Key.Form) -> JSON {
    switch form {
    case .value(let shape): schema(of: shape, hasTemplates: false)
    case .setting(let shape): schema(of: shape, hasTemplates: true)
    case .section(let keys): .object(mapping(keys))
    case .named(let form): ["type": ["object", "null"], "additionalProperties": schema(of: form)]
    case .list(let form): Self.list(of: schema(of: form))
    case .anyOf(let forms): ["anyOf": .array(forms.map(schema))]
    case .pluginUse(let keys): pluginUse(keys)
    case .optionsByPlugin: optionsByPlugin
    case .sink: sink
    }
  }

  private func schema(of shape: OptionType.Shape, hasTemplates: Bool) -> JSON {
    func inner(_ shape: OptionType.Shape) -> JSON { schema(of: shape, hasTemplates: hasTemplates) }
    func orOpen(_ forms: JSON...) -> JSON {
      ["anyOf": .array(forms + [Self.text(hasTemplates ? #"\$\{|\{\{"# : #"\$\{"#), ["type": "null"]])]
    }
    switch shape {
    case .text, .path: return Self.scalar
    case .json, .expression: return [:]
    case .url: return orOpen(Self.text("^[A-Za-z][A-Za-z0-9]*://"))
    case .number: return orOpen(["type": "number"], Self.text("^[-+.0-9][-+.0-9eE]*$"))
    case .integer(let range):
      var whole: JSONObject = ["type": "integer"]
      whole["minimum"] = range.map { JSON($0.lowerBound) }
      whole["maximum"] = range.flatMap { $0.upperBound == .max ? nil : JSON($0.upperBound) }
      return orOpen(.object(whole), Self.text("^[-+]?[0-9]+$"))
    case .flag:
      return orOpen(["type": "boolean"], Self.text("^(\(Self.spellings("true"))|\(Self.spellings("false")))$"))
    case .duration, .size: return orOpen(Self.text("^ *([0-9.]+ *[A-Za-z]+ *)+$"))
    case .choice(let names): return orOpen(Self.choice(names))
    case .list(let element): return Self.list(of: inner(element))
    case .dictionary(let member): return orOpen(["type": "object", "additionalProperties": inner(member)])
    case .mapping(let options): return orOpen(.object(mapping(options.map(Key.init))))
    case .either(let scalar, let mapping): return ["anyOf": [inner(scalar), inner(mapping)]]
    case .perPage(let shape): return inner(shape)
    }
  }

  // MARK: Mappings that depend on one of their keys

  private func pluginUse(_ keys: [Key]) -> JSON {
    let names = Key(UseKey.plugin.name, .value(.choice(plugins.map(\.name))), UseKey.plugin.help)
    var schema = mapping(keys.map { $0.name == names.name ? names : $0 })
    schema["allOf"] = .array(
      plugins.map { Self.when(names, is: $0.name, then: ["properties": [UseKey.with.name: Self.reference(to: $0)]]) })
    return .object(schema)
  }

  private var optionsByPlugin: JSON {
    var schema = mapping(plugins.map { Key($0.name, .any, $0.summary) })
    schema["properties"] = .object(JSONObject(plugins.map { ($0.name, Self.reference(to: $0)) }))
    return .object(schema)
  }

  private var sink: JSON {
    [
      "type": "object", "properties": [sinks.type.name: property(sinks.type)],
      "allOf": .array(
        sinks.types.map { Self.when(sinks.type, is: $0.name, then: .object(mapping(sinks.all(of: $0)))) }),
    ]
  }

  // MARK: Small schemas

  private static func when(_ key: Key, is value: String, then schema: JSON) -> JSON {
    let condition: JSON = [
      "type": "object", "required": [.string(key.name)], "properties": [key.name: ["const": .string(value)]],
    ]
    return ["if": condition, "then": schema]
  }

  private static func reference(to plugin: PluginType) -> JSON {
    ["$ref": .string("#/definitions/" + WebAddress.encode(definition(of: plugin)))]
  }

  private static func list(of element: JSON) -> JSON { ["anyOf": [["type": "array", "items": element], element]] }

  private static func text(_ pattern: String) -> JSON { ["type": "string", "pattern": .string(pattern)] }

  /// A choice such as `500` may be typed as a number.
  private static func choice(_ names: [String]) -> JSON {
    let values = names.map(JSON.string) + names.compactMap { Int($0).map { JSON($0) } }
    return ["anyOf": [["enum": .array(values)], text("^(\(names.map(spellings).joined(separator: "|")))$")]]
  }

  /// A pattern for a name in any letter case, with any `_` or `-`.
  private static func spellings(_ name: String) -> String {
    name.looseName.map { $0.isLetter ? "[\($0)\($0.uppercased())]" : escaped(String($0)) }.joined(separator: "[-_]*")
  }

  private static func escaped(_ text: String) -> String {
    text.map { #"^$\.*+?()[]{}|"#.contains($0) ? "\\\($0)" : String($0) }.joined()
  }
}
