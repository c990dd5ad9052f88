/// A JSON value. Mappings keep their order, numbers keep their digits, and text compares byte by byte.
public enum JSON: Sendable {
  case null
  case bool(Bool)
  case number(JSONNumber)
  case string(String)
  case array([JSON])
  case object(JSONObject)
}

extension JSON {
  @inlinable public init(_ text: String?) { self = text.map(JSON.string) ?? .null }
  @inlinable public init(_ number: Int?) { self = number.map { .number(.integer($0)) } ?? .null }
  @inlinable public init(_ number: Double?) { self = number.map { .number(.double($0)) } ?? .null }

  @inlinable public var isNull: Bool { if case .null = self { true } else { false } }
  @inlinable public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
  @inlinable public var number: JSONNumber? { if case .number(let value) = self { value } else { nil } }
  @inlinable public var string: String? { if case .string(let value) = self { value } else { nil } }
  @inlinable public var array: [JSON]? { if case .array(let value) = self { value } else { nil } }
  @inlinable public var object: JSONObject? { if case .object(let value) = self { value } else { nil } }
  @inlinable public var int: Int? { number?.int }
  @inlinable public var double: Double? { number?.double }

  /// Neither false nor null, as jq's conditions have it.
  @inlinable public var isTruthy: Bool { !isNull && bool != false }

  /// Text as it is, nil for null, and any other value as JSON.
  public var text: String? { isNull ? nil : string ?? description }

  /// jq's name for the kind of value: `null`, `boolean`, `number`, `string`, `array` or `object`.
  public var typeName: String {
    switch self {
    case .null: "null"
    case .bool: "boolean"
    case .number: "number"
    case .string: "string"
    case .array: "array"
    case .object: "object"
    }
  }

  /// The member of that name; null if there is none, or if this is no mapping.
  public subscript(key: String) -> JSON {
    guard case .object(let members) = self else { return .null }
    return members[key] ?? .null
  }

  /// The element at that place; null if there is none, or if this is no list.
  @inlinable public subscript(index: Int) -> JSON {
    guard let array, array.indices.contains(index) else { return .null }
    return array[index]
  }
}

extension JSON: Equatable {
  /// The order of a mapping's members does not count, nor how a number is spelled.
  public static func == (left: JSON, right: JSON) -> Bool {
    switch (left, right) {
    case (.null, .null): true
    case (.bool(let left), .bool(let right)): left == right
    case (.number(let left), .number(let right)): left == right
    case (.string(let left), .string(let right)): left.hasSameBytes(as: right)
    case (.array(let left), .array(let right)): left == right
    case (.object(let left), .object(let right)): left == right
    default: false
    }
  }
}

extension JSON: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
  ExpressibleByStringInterpolation, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
  public init(booleanLiteral value: Bool) { self = .bool(value) }
  public init(integerLiteral value: Int) { self = .number(.integer(value)) }
  public init(floatLiteral value: Double) { self = .number(.double(value)) }
  public init(stringLiteral value: String) { self = .string(value) }
  public init(arrayLiteral elements: JSON...) { self = .array(elements) }
  public init(dictionaryLiteral members: (String, JSON)...) { self = .object(JSONObject(members)) }
}
