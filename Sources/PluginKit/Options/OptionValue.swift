import Expressions

/// A type that an option can have.
public protocol OptionValue: Sendable {
  static var optionType: OptionType { get }
  /// Nil where the input comes out null, which counts as not set.
  static func read(_ input: OptionInput) throws(OptionError) -> Self?
  /// The value as users would write it, shown when it is a default.
  var shown: JSON? { get }
}

extension OptionValue {
  public var shown: JSON? { nil }
}

/// An enumeration that users choose from by its raw values.
public protocol OptionChoice: OptionValue, CaseIterable, RawRepresentable<String> {}

extension OptionChoice {
  public static var optionType: OptionType { OptionType(.choice(allCases.map(\.rawValue))) }
  public static func read(_ input: OptionInput) throws(OptionError) -> Self? {
    try input.json().string.flatMap(Self.init)
  }
  public var shown: JSON? { .string(rawValue) }
}

extension String: OptionValue {
  public static var optionType: OptionType { OptionType(.text) }
  public static func read(_ input: OptionInput) throws(OptionError) -> String? { try input.json().text }
  public var shown: JSON? { .string(self) }
}

extension Int: OptionValue {
  public static var optionType: OptionType { OptionType(.integer(nil)) }
  public static func read(_ input: OptionInput) throws(OptionError) -> Int? { try input.json().int }
  public var shown: JSON? { JSON(self) }
}

extension Double: OptionValue {
  public static var optionType: OptionType { OptionType(.number) }
  public static func read(_ input: OptionInput) throws(OptionError) -> Double? { try input.json().double }
  public var shown: JSON? { JSON(self) }
}

extension Bool: OptionValue {
  public static var optionType: OptionType { OptionType(.flag) }
  public static func read(_ input: OptionInput) throws(OptionError) -> Bool? { try input.json().bool }
  public var shown: JSON? { .bool(self) }
}

extension Duration: OptionValue {
  public static var optionType: OptionType { OptionType(.duration) }
  public static func read(_ input: OptionInput) throws(OptionError) -> Duration? {
    try input.json().int.map { .microseconds($0) }
  }
  public var shown: JSON? { .string(readable) }
}

extension JSON: OptionValue {
  public static var optionType: OptionType { OptionType(.json) }
  public static func read(_ input: OptionInput) throws(OptionError) -> JSON? {
    let value = try input.json()
    return value.isNull ? nil : value
  }
  public var shown: JSON? { self }
}

extension Optional: OptionValue where Wrapped: OptionValue {
  public static var optionType: OptionType { Wrapped.optionType }
  public static func read(_ input: OptionInput) throws(OptionError) -> Wrapped?? { try Wrapped.read(input).map { $0 } }
  public var shown: JSON? { self?.shown }
}

extension Array: OptionValue where Element: OptionValue {
  public static var optionType: OptionType { OptionType(.list(Element.optionType.shape)) }

  public static func read(_ input: OptionInput) throws(OptionError) -> [Element]? {
    guard let input = try input.resolved() else { return nil }
    let settings: [Setting] =
      switch input.setting {
      case .list(let elements): elements
      case .value(.array(let elements)): elements.map(Setting.value)
      default: [input.setting]
      }
    return try settings.map { each throws(OptionError) in try Element.read(input.with(each)) }.compactMap { $0 }
  }

  public var shown: JSON? { isEmpty ? nil : .array(compactMap(\.shown)) }
}

extension Parameters: OptionValue {
  public static var optionType: OptionType { OptionType(.dictionary(.text)) }

  /// An entry that comes out null is left out.
  public static func read(_ input: OptionInput) throws(OptionError) -> Parameters? {
    try input.json().object.map { Parameters($0.compactMap { key, value in value.text.map { (key, $0) } }) }
  }
}

extension Expression: OptionValue {
  package static var optionType: OptionType { OptionType(.expression(variables: ["headers", "page", "slice"])) }

  package static func read(_ input: OptionInput) -> Expression? {
    if case .expression(let expression) = input.setting { expression } else { nil }
  }
}

/// An option whose templates may read `$page`, and which the plugin therefore renders for each page.
package struct PerPage<Value: OptionValue>: OptionValue {
  package let input: OptionInput

  package static var optionType: OptionType { OptionType(.perPage(Value.optionType.shape)) }
  package static func read(_ input: OptionInput) -> PerPage? { PerPage(input: input) }

  /// - Parameter scope: the poll's, since one plugin may serve many polls.
  package func value(page: JSON, in scope: Scope) throws(OptionError) -> Value? {
    var input = input
    input.scope = scope
    if !page.isNull { input.scope.variables["page"] = page }
    return try Value.read(input)
  }
}
