/// Declares an option: its help, and by the property its name, type and default.
/// One that has no default and is not optional is required.
@propertyWrapper
public struct Option<Value: OptionValue>: Sendable {
  /// An option has either this or a value. Decoding first runs every property's initializer, which must therefore be
  /// cheap, so the declaration is made only when it is asked for.
  private var declare: (@Sendable () -> OptionDeclaration)?
  @usableFromInline var value: Value?
  private var isSet = false

  /// - Parameters:
  ///   - type: a narrower type than the property's: `.url`, `.path`, `.size`, `.range(1...100)` or `.choice(…)`.
  ///   - endpoints: the values of the option `endpoint` that it goes with.
  public init(wrappedValue: Value, _ help: String, as type: OptionType? = nil, for endpoints: [String] = []) {
    declare = { Self.declaration(help, type: type, endpoints: endpoints, default: wrappedValue) }
  }

  @_disfavoredOverload
  public init(_ help: String, as type: OptionType? = nil, for endpoints: [String] = []) {
    declare = { Self.declaration(help, type: type, endpoints: endpoints, default: Self.none()) }
  }

  /// Nil as a `Value`, if that is optional. Swift 6.3 crashes on specializing the cast, so it is not optimized.
  @_optimize(none)
  @_semantics("optimize.sil.specialize.generic.never")
  private static func none() -> Value? {
    guard let optional = Value.self as? any ExpressibleByNilLiteral.Type else { return nil }
    return optional.init(nilLiteral: ()) as? Value
  }

  private static func declaration(_ help: String, type: OptionType?, endpoints: [String], default value: Value?)
    -> OptionDeclaration
  {
    var declaration = OptionDeclaration(name: "", help: help, shape: (type ?? Value.optionType).shape)
    declaration.isRequired = value == nil
    declaration.endpoints = endpoints
    declaration.takesNull = (type ?? Value.optionType).takesNull
    declaration.variables = (type ?? Value.optionType).variables
    declaration.readsRecord = Value.optionType.readsRecord
    declaration.check = { input throws(OptionError) in _ = try Value.read(input) }
    if let value {
      declaration.defaultValue = Default(value: value)
      declaration.shownDefault = value.shown
    }
    return declaration
  }

  @inlinable public var wrappedValue: Value {
    guard let value else {
      preconditionFailure("an option has a value only in the options that a plugin is made with")
    }
    return value
  }

  /// Whether the user set the option: `$pageSize`.
  public var projectedValue: Bool { isSet }

  /// Wraps a default, since a cast would flatten an optional one.
  private struct Default: Sendable { let value: Value }
}

extension Option: Decodable, Declaring {
  public init(from decoder: any Decoder) throws {
    let (declaration, input) = try OptionsDecoder.option(in: decoder)
    if let input, let value = try Value.read(input) {
      self.value = .some(value)
      isSet = true
    } else if let fallback = declaration.defaultValue as? Default {
      value = .some(fallback.value)
    } else {
      throw OptionError(input == nil ? "it is required" : "it is required, but came out null")
    }
  }

  package func declarations(named name: String) -> [OptionDeclaration] {
    guard var declaration = declare?() else { return [] }
    declaration.name = name
    return [declaration]
  }
}

/// Declares an option that is never shown: not in a log, error, record, recording or the state.
@propertyWrapper
public struct Secret<Value: OptionValue>: Sendable, Decodable, Declaring {
  private let option: Option<Value>

  public init(_ help: String) { option = Option(help) }
  package init(_ help: String, as type: OptionType) { option = Option(help, as: type) }
  public init(from decoder: any Decoder) throws { option = try Option(from: decoder) }

  public var wrappedValue: Value { option.wrappedValue }

  package func declarations(named name: String) -> [OptionDeclaration] {
    option.declarations(named: name).map {
      var declaration = $0
      declaration.isSecret = true
      return declaration
    }
  }
}

/// Takes in the options of another type, at this level, so that plugins can share them.
@propertyWrapper
public struct OptionGroup<Value: PluginOptions>: Sendable, Decodable, Declaring {
  public let wrappedValue: Value

  public init() { wrappedValue = Value() }
  public init(from decoder: any Decoder) throws { wrappedValue = try Value.decode(OptionsDecoder.input(in: decoder)) }

  package func declarations(named name: String) -> [OptionDeclaration] { Value.declarations }
}

/// A property wrapper that declares options.
package protocol Declaring {
  func declarations(named name: String) -> [OptionDeclaration]
}

extension OptionType {
  /// An http(s) URL whose origin requests may reach with credentials, even at a private address.
  public static let url = OptionType(.url)
  /// A path, which arrives absolute.
  public static let path = OptionType(.path)
  /// A size such as `512KB`, which arrives as an `Int` of bytes.
  public static let size = OptionType(.size)
  public static func range(_ range: ClosedRange<Int>) -> OptionType { OptionType(.integer(range)) }
  public static func choice(_ names: [String]) -> OptionType { OptionType(.choice(names)) }
}
