import Platform

/// What every kind of sink declares. `check`, `schema` and the reader of the configuration follow from it.
///
/// Most sinks conform to `SinkPlugin`, which adds how records are written.
package protocol SinkDeclaration: SendableMetatype {
  /// The keys beside `type` and `from`. Only a `RecordTemplate` and the options of a `@PerRecord` hold templates.
  associatedtype Options: PluginOptions

  /// What users write after `type:`.
  static var name: String { get }
  static var summary: String { get }
  /// Whether it starts programs. They inherit the environment, so the secrets in it must be masked. False by default.
  static var runsPrograms: Bool { get }
  /// The option with the path that commands such as `tail` connect to, if the sink serves them. Nil by default.
  static var clientPathOption: String? { get }

  /// The file or address that the sink takes for itself. Nil by default.
  static func destination(of options: Options) -> SinkDestination?
  /// The mistakes in how the options are combined. None by default.
  static func mistakes(in options: Options) -> [OptionMistake]
}

extension SinkDeclaration {
  package static var runsPrograms: Bool { false }
  package static var clientPathOption: String? { nil }
  package static func destination(of options: Options) -> SinkDestination? { nil }
  package static func mistakes(in options: Options) -> [OptionMistake] { [] }
}

/// Where a sink's records go on this machine. `check` refuses two sinks with the same path or address.
package enum SinkDestination: Equatable, Sendable {
  /// The value of the option `path`.
  case path(String)
  /// The value of the option `listen`.
  case address(host: String, port: Int)
  case standardOutput
}

/// A mistake in a sink's options, and the place in the file that its message points at.
package struct OptionMistake: Sendable {
  package enum Place: Sendable {
    /// An option's name. Nested names are joined by dots.
    case key(String)
    case value(String)
  }

  package let message: String
  package let place: Place

  package init(_ message: String, at place: Place) {
    self.message = message
    self.place = place
  }
}

/// A kind of sink as the configuration knows it.
package struct SinkType: Sendable {
  package let declaration: any SinkDeclaration.Type
  package let name: String
  package let options: [OptionDeclaration]
  /// Decodes and validates the options.
  package let configure: @Sendable (OptionInput) throws(OptionError) -> ConfiguredSink

  package init<Sink: SinkDeclaration>(_ sink: Sink.Type) {
    declaration = sink
    name = Sink.name
    options = Sink.Options.declarations
    configure = { input throws(OptionError) in ConfiguredSink(Sink.self, options: try Sink.Options.decode(input)) }
  }
}

/// A kind of sink together with the options that one entry of `sinks` gives it.
package struct ConfiguredSink: Sendable {
  package let declaration: any SinkDeclaration.Type
  package let destination: SinkDestination?
  package let mistakes: [OptionMistake]
  private let options: any PluginOptions

  package init<Sink: SinkDeclaration>(_ sink: Sink.Type, options: Sink.Options) {
    declaration = sink
    destination = Sink.destination(of: options)
    mistakes = Sink.mistakes(in: options)
    self.options = options
  }

  /// - Parameter sink: must be `declaration`.
  package func options<Sink: SinkDeclaration>(of sink: Sink.Type) -> Sink.Options {
    guard let options = options as? Sink.Options else { preconditionFailure("these are not options of \(Sink.name)") }
    return options
  }
}
