import Hashing
import Platform

/// What every kind of sink declares. `check`, `schema` and the reader of the configuration follow from it.
///
/// Most sinks conform to `BlockingSinkPlugin`, which adds how records are written.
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
  /// Whether it has the option `retry`, which is declared and carried out for it. False by default.
  static var takesRetry: Bool { get }

  /// The file or address that the sink takes for itself. Nil by default.
  static func destination(of options: Options) -> SinkDestination?
  /// The mistakes in how the options are combined. None by default.
  static func mistakes(in options: Options) -> [OptionMistake]
  /// Set if the sink keeps a copy of its feeds. Nil by default.
  static func mirror(of options: Options) -> SinkMirror?
}

extension SinkDeclaration {
  package static var runsPrograms: Bool { false }
  package static var clientPathOption: String? { nil }
  package static var takesRetry: Bool { false }
  package static func mirror(of options: Options) -> SinkMirror? { nil }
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

/// What `check` must know of a sink that keeps a copy of its feeds, with one row for each key.
package struct SinkMirror: Sendable {
  /// Whether the key depends on the name of the record's feed or stream, so that a rename changes it.
  package let keyHoldsFeed: Bool
  package let keyHoldsStream: Bool

  package init(keyHoldsFeed: Bool, keyHoldsStream: Bool) {
    self.keyHoldsFeed = keyHoldsFeed
    self.keyHoldsStream = keyHoldsStream
  }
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
  package private(set) var name: String
  package private(set) var summary: String
  package var options: [OptionDeclaration] { declareOptions() }
  private var declareOptions: @Sendable () -> [OptionDeclaration]
  /// A hash of the `plugin.yaml` that declares it; nil for a kind that is written in Swift.
  package private(set) var fingerprint: Digest?
  /// Decodes and validates the options.
  package private(set) var configure: @Sendable (OptionInput) throws(OptionError) -> ConfiguredSink

  package init<Sink: SinkDeclaration>(_ sink: Sink.Type) {
    declaration = sink
    name = Sink.name
    summary = Sink.summary
    let addsRetry: @Sendable () -> Bool = { Sink.takesRetry && !Sink.Options.declarations.declaresRetry }
    declareOptions = { Sink.Options.declarations + (addsRetry() ? RetryOption.declarations : []) }
    configure = { input throws(OptionError) in
      var sink = ConfiguredSink(Sink.self, options: try Sink.Options.decode(input))
      if addsRetry() { sink.retry = try RetryOption.decode(input).retry }
      sink.namedOrigins = Sink.Options.declarations.origins(in: input.setting)
      return sink
    }
  }

  /// A kind of sink that is this one with options of its own, as a `plugin.yaml` declares it.
  /// - Parameter input: makes this kind's options from those that the user has set.
  package func derived(
    name: String, summary: String, options: [OptionDeclaration], fingerprint: Digest,
    input: @escaping @Sendable (OptionInput) throws(OptionError) -> OptionInput
  ) -> SinkType {
    let addsRetry = declaration.takesRetry && !options.declaresRetry
    var type = self
    type.name = name
    type.summary = summary
    type.declareOptions = { addsRetry ? options + RetryOption.declarations : options }
    type.fingerprint = fingerprint
    type.configure = { [configure] written throws(OptionError) in
      var sink = try configure(input(written))
      if addsRetry, let retry = try RetryOption.decode(written).retry { sink.retry = retry }
      return sink
    }
    return type
  }
}

extension [OptionDeclaration] {
  fileprivate var declaresRetry: Bool { contains { $0.name.looseName == "retry" } }

  /// The origins of the URL options that hold no template.
  fileprivate func origins(in setting: Setting) -> [String] {
    compactMap { option -> String? in
      guard case .url = option.shape else { return nil }
      guard case .value(let url) = setting[option.name] ?? .value(option.shownDefault ?? .null) else { return nil }
      return WebAddress(url.string ?? "")?.origin
    }
  }
}

/// A kind of sink together with the options that one entry of `sinks` gives it.
package struct ConfiguredSink: Sendable {
  package let declaration: any SinkDeclaration.Type
  package let destination: SinkDestination?
  package let mistakes: [OptionMistake]
  package let mirror: SinkMirror?
  package var retry: SinkRetry?
  /// The origins of its URL options that hold no template.
  package var namedOrigins: [String] = []
  private let options: any PluginOptions

  package init<Sink: SinkDeclaration>(_ sink: Sink.Type, options: Sink.Options) {
    declaration = sink
    destination = Sink.destination(of: options)
    mistakes = Sink.mistakes(in: options)
    mirror = Sink.mirror(of: options)
    self.options = options
  }

  /// - Parameter sink: must be `declaration`.
  package func options<Sink: SinkDeclaration>(of sink: Sink.Type) -> Sink.Options {
    guard let options = options as? Sink.Options else { preconditionFailure("these are not options of \(Sink.name)") }
    return options
  }
}
