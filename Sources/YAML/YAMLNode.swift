import JSONValue

/// A value of a YAML file with its position. Aliases and `<<` are already resolved.
package struct YAMLNode: Sendable {
  package enum Content: Sendable {
    case scalar(String, Style)
    case list([YAMLNode])
    case mapping([Member])
    /// A value with a mistake that is already reported, so it needs no further message.
    case unreadable
  }

  package enum Style: Sendable {
    /// The only style that can be a number, a flag or null.
    case plain
    case quoted
    /// `|` or `>`, or with the tag `!!str`.
    case block
  }

  package struct Member: Sendable {
    package let key: String
    package let position: Position
    package var value: YAMLNode
    /// Whether it came through `<<`. A key that the mapping has itself wins over such a one.
    package var isInherited = false

    package init(key: String, position: Position, value: YAMLNode) {
      self.key = key
      self.position = position
      self.value = value
    }
  }

  package var content: Content
  package let position: Position
  /// Just past its last character.
  package var end: Position

  package init(content: Content, position: Position, end: Position) {
    self.content = content
    self.position = position
    self.end = end
  }

  package var text: String? { if case .scalar(let text, _) = content { text } else { nil } }
  package var elements: [YAMLNode]? { if case .list(let elements) = content { elements } else { nil } }
  package var members: [Member]? { if case .mapping(let members) = content { members } else { nil } }

  package var isNull: Bool {
    guard case .scalar(let text, .plain) = content else { return false }
    return text.utf8.count <= 4 && CoreSchema.value(of: text).isNull
  }

  /// A single value stands for a list of one, and null for an empty one.
  package var asList: [YAMLNode] { elements ?? (isNull ? [] : [self]) }

  /// The value by YAML 1.2's core schema.
  package var json: JSON {
    switch content {
    case .scalar(let text, let style): style == .plain ? CoreSchema.value(of: text) : .string(text)
    case .list(let elements): .array(elements.map(\.json))
    case .mapping(let members): .object(JSONObject(distinct: members.map { ($0.key, $0.value.json) }))
    case .unreadable: .null
    }
  }
}

extension YAMLNode {
  /// A null value, at the place where one could have been written.
  package init(nullAt position: Position) {
    self.init(content: .scalar("", .plain), position: position, end: position)
  }
}
