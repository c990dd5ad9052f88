import PluginKit

/// Decodes a record's `data`, or a part of it, as any `Decodable`.
struct JSONValueDecoder: Decoder, SingleValueDecodingContainer {
  let value: JSON
  let codingPath: [any CodingKey]

  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    guard let members = value.object else { throw mismatch(JSONObject.self, expected: "a mapping") }
    return KeyedDecodingContainer(Members(decoder: self, members: members))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
    guard let elements = value.array else { throw mismatch([JSON].self, expected: "a list") }
    return Elements(decoder: self, elements: elements)
  }

  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func decodeNil() -> Bool { value.isNull }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    let scalar: Any?
    switch type {
    case is String.Type: scalar = value.string
    case is Bool.Type: scalar = value.bool
    case is Double.Type: scalar = value.double
    case is Float.Type: scalar = value.double.map { Float($0) }
    case let integer as any FixedWidthInteger.Type: scalar = value.number.flatMap { integer.exactly($0) }
    default: return try Value(from: JSONValueDecoder(value: value(asEncodingOf: type), codingPath: codingPath))
    }
    guard let decoded = scalar.flatMap({ $0 as? Value }) else { throw mismatch(type, expected: "\(type)") }
    return decoded
  }

  /// Foundation's `URL` and `Date` do not decode text by themselves, nor does its `Decimal` decode a number.
  /// The types are known by name, since this library does not link Foundation.
  private func value(asEncodingOf type: Any.Type) -> JSON {
    if let number = value.number, String(reflecting: type) == "FoundationEssentials.Decimal" {
      return number.asEncodedDecimal ?? value
    }
    guard value.string != nil else { return value }
    switch String(reflecting: type) {
    case "FoundationEssentials.URL": return ["relative": value]
    case "FoundationEssentials.Date":
      let referenceDate = Instant(unixSeconds: 978_307_200)
      return Instant(value).map { JSON(($0 - referenceDate).inSeconds) } ?? value
    default: return value
    }
  }

  /// As a filter would spell it: `.data.items[2].score`.
  private var place: String {
    codingPath.reduce(".data") { $0 + ($1 is Position ? "[\($1.stringValue)]" : ".\($1.stringValue)") }
  }

  private func child(_ value: JSON, at key: some CodingKey) -> JSONValueDecoder {
    JSONValueDecoder(value: value, codingPath: codingPath + [key])
  }

  private func context(_ message: String) -> DecodingError.Context {
    DecodingError.Context(codingPath: codingPath, debugDescription: "\(place): \(message)")
  }

  private func mismatch(_ type: Any.Type, expected: String) -> DecodingError {
    let context = context("expected \(expected), found \(value.number?.description ?? value.typeName)")
    return value.isNull ? .valueNotFound(type, context) : .typeMismatch(type, context)
  }

  private struct Position: CodingKey {
    let stringValue: String
    let intValue: Int?

    init(intValue: Int) {
      self.intValue = intValue
      stringValue = String(intValue)
    }

    init?(stringValue: String) { nil }
  }

  private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let decoder: JSONValueDecoder
    let members: JSONObject

    var codingPath: [any CodingKey] { decoder.codingPath }
    var allKeys: [Key] { members.keys.compactMap(Key.init(stringValue:)) }

    func contains(_ key: Key) -> Bool { members[key.stringValue] != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }
    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value { try member(key).decode(type) }
    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
      try member(key).unkeyedContainer()
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
      -> KeyedDecodingContainer<Nested>
    {
      try member(key).container(keyedBy: type)
    }

    /// As with `JSONDecoder`, a superclass is under the key `super`.
    func superDecoder() -> any Decoder { JSONValueDecoder(value: decoder.value["super"], codingPath: codingPath) }
    func superDecoder(forKey key: Key) -> any Decoder { decoder.child(decoder.value[key.stringValue], at: key) }

    private func member(_ key: Key) throws -> JSONValueDecoder {
      guard let value = members[key.stringValue] else {
        throw DecodingError.keyNotFound(key, decoder.context("there is no key '\(key.stringValue)'"))
      }
      return decoder.child(value, at: key)
    }
  }

  private struct Elements: UnkeyedDecodingContainer {
    let decoder: JSONValueDecoder
    let elements: [JSON]
    var currentIndex = 0

    var codingPath: [any CodingKey] { decoder.codingPath }
    var count: Int? { elements.count }
    var isAtEnd: Bool { currentIndex >= elements.count }

    mutating func decodeNil() throws -> Bool {
      let isNull = try take { $0.decodeNil() }
      if !isNull { currentIndex -= 1 }
      return isNull
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try take { try $0.decode(type) } }
    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
      try take { try $0.unkeyedContainer() }
    }

    mutating func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) throws -> KeyedDecodingContainer<Nested>
    {
      try take { try $0.container(keyedBy: type) }
    }

    mutating func superDecoder() throws -> any Decoder { try take { $0 } }

    /// Moves on only if `read` succeeds, so that the caller can try another type.
    private mutating func take<Value>(_ read: (JSONValueDecoder) throws -> Value) throws -> Value {
      guard !isAtEnd else {
        throw DecodingError.valueNotFound(Value.self, decoder.context("the list has only \(elements.count) elements"))
      }
      let value = try read(decoder.child(elements[currentIndex], at: Position(intValue: currentIndex)))
      currentIndex += 1
      return value
    }
  }
}

extension FixedWidthInteger {
  /// Nil if the number has a fraction or does not fit.
  fileprivate static func exactly(_ number: JSONNumber) -> Any? {
    number.int.flatMap { Self(exactly: $0) } ?? Self(number.description)
  }
}
