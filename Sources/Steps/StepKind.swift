@_exported import Records

/// The declaration of a step. `check`, `schema` and the reader of the configuration all follow from it.
///
/// A value of the type is one step of one stream, with its options. To add a step, declare it in a folder of its own
/// and list it in `standardSteps`.
package protocol StepKind: Sendable {
  /// What users write after the step's name. It is a `PluginOptions` struct for a mapping, or one value such as a
  /// `Duration` or a `StepExpression`. If the type is optional, the name may stand alone.
  ///
  /// A duration inside a mapping must be 1ms or more.
  associatedtype Options: OptionValue

  /// What users write in `steps`. It is also part of the name under which the step's state is stored.
  static var name: String { get }
  /// One line for the schema.
  static var summary: String { get }
  /// A narrower type than that of `Options`, such as a range.
  static var optionType: OptionType { get }
  /// The options of a step whose name stands alone, or nil if it needs a value. It follows from `Options`.
  static var optionsWhenBare: Options? { get }
  /// Whether the step also takes `plugin`, `with` and the other keys of a dependent call.
  static var callsPlugin: Bool { get }
  /// Whether its `retry` also takes `for`.
  static var keepsFailedCalls: Bool { get }
  /// Whether one record can make the step emit many at once. A slow stream can then be interrupted between them.
  static var emitsMany: Bool { get }

  /// Called when the configuration is read. It throws for options that are each valid but cannot be used.
  init(options: Options) throws(StepMistake)

  /// The settings that the stored state depends on, or nil for a step without state.
  ///
  /// The state is reset when this value changes. Leave out durations and counts, so that editing them keeps the state.
  /// - Parameter groupBy: the source of the stream's `groupBy`, or null. Include it if the state is kept for each group.
  func stateIdentity(groupBy: JSON) -> JSON?

  /// Counts the records that wait in a step of this kind. The running step reports each change to `context.tally`.
  static func heldRecords(in storage: StepStorage) -> Int

  /// Returns the function that takes each record. It passes its results to `context.emit`.
  ///
  /// It is called on the engine's thread at the start, and again whenever the stream is edited. Anything that must
  /// outlast that, or a crash, belongs in the context's storage.
  func makeStage(in context: StepContext) -> Stage
}

extension StepKind {
  package static var optionType: OptionType { Options.optionType }
  package static var callsPlugin: Bool { false }
  package static var keepsFailedCalls: Bool { false }
  package static var emitsMany: Bool { false }
  package static func heldRecords(in storage: StepStorage) -> Int { 0 }
  package func stateIdentity(groupBy: JSON) -> JSON? { nil }
  package static var optionsWhenBare: Options? { nil }
}

extension StepKind where Options: ExpressibleByNilLiteral {
  package static var optionsWhenBare: Options? { .some(Options(nilLiteral: ())) }
}

/// A running step, or the whole rest of a stream: it takes a record and the record's group.
package typealias Stage = (Record, RecordGroup) -> Void

/// Why a step's options cannot be used.
package enum StepMistake: Error {
  /// Reported as "'STEP' needs …".
  case missing(String)
  /// The option makes no sense with the others. The message points at its name.
  case misplaced(option: String, message: String)
  /// The message points at the option's value.
  case invalid(option: String, message: String)
}
