/// The shape of an option's value. It drives checking, `scheduler plugins`, the JSON Schema and the docs.
public struct OptionType: Sendable {
  package indirect enum Shape: Sendable {
    case text
    /// An http(s) URL. Its templates are percent-encoded, and its origin is one that the configuration names.
    case url
    /// A path, made absolute from the file that holds it.
    case path
    case integer(ClosedRange<Int>?)
    case number
    case flag
    /// Held as microseconds.
    case duration
    /// Held as bytes.
    case size
    /// Matched whatever its letter case, `_` or `-`, and held as spelled here.
    case choice([String])
    /// A single value stands for a list of one.
    case list(Shape)
    /// A mapping with any keys.
    case dictionary(Shape)
    /// A mapping with these keys.
    case mapping([OptionDeclaration])
    /// One shape for a scalar and another for a mapping: `link` or `{next: …}`.
    case either(scalar: Shape, mapping: Shape)
    /// Any value, with templates in its text.
    case json
    /// A jq expression, which may read these variables besides those of the feed.
    case expression(variables: Set<String>)
    /// Templates in it may read `$page` and `$slice` too, so the plugin renders it for each page.
    case perPage(Shape)
  }

  package let shape: Shape
  /// Whether null is a value of the option, and not the lack of one.
  package let takesNull: Bool
  /// Whether it is an option of a sink whose templates read each record.
  package var readsRecord = false
  /// The variables that its templates may read, besides those of the feed.
  package let variables: Set<String>

  package init(_ shape: Shape, takesNull: Bool = false, variables: Set<String> = []) {
    self.shape = shape
    self.takesNull = takesNull
    self.variables = variables
  }
}

/// One option of a plugin.
package struct OptionDeclaration: Sendable {
  package var name: String
  package var help: String
  package var shape: OptionType.Shape
  package var isRequired = false
  package var takesNull = false
  /// Whether it is an option of a sink whose templates read each record.
  package var readsRecord = false
  /// The variables that its templates may read, besides those of the feed.
  package var variables: Set<String> = []
  /// Reads a value as the option's own type, so that each wrong value can be reported by itself.
  package var check: @Sendable (OptionInput) throws(OptionError) -> Void = { _ in }
  /// Every text in it is masked wherever it would be shown.
  package var isSecret = false
  /// The default as users would write it, for help and docs.
  package var shownDefault: JSON?
  /// The values of the option `endpoint` that it goes with; empty for all.
  package var endpoints: [String] = []
  /// The default as the plugin's own type.
  package var defaultValue: (any Sendable)?

  package init(name: String, help: String, shape: OptionType.Shape) {
    self.name = name
    self.help = help
    self.shape = shape
  }
}

/// Why options cannot be used.
public struct OptionError: Error, Equatable, CustomStringConvertible {
  /// The option at fault, which lets the message point at its line. Nested names are joined by dots.
  public var option: String?
  public var message: String

  public init(_ message: String, option: String? = nil) {
    self.message = message
    self.option = option
  }

  public var description: String { option.map { "\($0): \(message)" } ?? message }
}
