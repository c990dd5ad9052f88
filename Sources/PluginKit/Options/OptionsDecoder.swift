/// Hands each property wrapper of a `PluginOptions` its declaration and input.
///
/// `Decodable` is the one way in which the compiler writes an initializer that visits every property by name.
struct OptionsDecoder: Decoder {
  let declarations: [OptionDeclaration]
  let input: OptionInput
  /// The property that is being decoded.
  var name = ""

  var codingPath: [any CodingKey] { [] }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  private static let misuse = OptionError(
    "every property of a plugin's options must be an @Option, @Secret or @OptionGroup")

  static func input(in decoder: any Decoder) throws(OptionError) -> OptionInput {
    guard let decoder = decoder as? Self else { throw misuse }
    return decoder.input
  }

  static func option(in decoder: any Decoder) throws(OptionError) -> (OptionDeclaration, OptionInput?) {
    guard let decoder = decoder as? Self,
      let place = decoder.declarations.firstIndex(where: { $0.name == decoder.name })
    else { throw misuse }
    return (decoder.declarations[place], decoder.input.setting[decoder.name].map(decoder.input.with))
  }

  func container<Key: CodingKey>(keyedBy: Key.Type) -> KeyedDecodingContainer<Key> {
    KeyedDecodingContainer(Properties(decoder: self))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer { throw Self.misuse }
  func singleValueContainer() throws -> any SingleValueDecodingContainer { throw Self.misuse }

  private struct Properties<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let decoder: OptionsDecoder

    var codingPath: [any CodingKey] { [] }
    var allKeys: [Key] { [] }

    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
      var property = decoder
      property.name = key.stringValue
      do {
        return try Value(from: property)
      } catch var error as OptionError where decoder.declarations.contains(where: { $0.name == property.name }) {
        error.option = error.option.map { "\(property.name).\($0)" } ?? property.name
        throw error
      }
    }

    func contains(_ key: Key) -> Bool { true }
    func decodeNil(forKey key: Key) -> Bool { false }
    func nestedContainer<Nested>(keyedBy: Nested.Type, forKey: Key) throws -> KeyedDecodingContainer<Nested> {
      throw misuse
    }
    func nestedUnkeyedContainer(forKey: Key) throws -> any UnkeyedDecodingContainer { throw misuse }
    func superDecoder() throws -> any Decoder { throw misuse }
    func superDecoder(forKey: Key) throws -> any Decoder { throw misuse }
  }
}

extension OptionInput {
  /// The mapping that a group of options is being decoded from.
  package init(from decoder: any Decoder) throws { self = try OptionsDecoder.input(in: decoder) }
}
