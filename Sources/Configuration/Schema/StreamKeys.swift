import PluginKit
import Steps

enum StreamKey {
  static let from = Key("from", .texts, "Emits what this one feed, input or stream emits.")
  static let merge = Key("merge", .texts, "Emits every record of each.")
  static let combineLatest = Key("combineLatest", .texts, "Once each has emitted, emits whenever any does.")
  static let withLatestFrom = Key("withLatestFrom", .texts, "Emits when the first does, with the latest of the others.")
  static let zip = Key("zip", .texts, "Emits the nth records of each together.")
  static let by = Key(
    "by", .expression, "Joins the records with the same key: one expression, or a mapping with one for each source.")
  static let within = Key("within", .duration, "With `by`: forget a key that has had no record for this long.")
  static let was = Key("was", .text, "The name that this stream had before. Its state is carried over.")
  static let groupBy = Key("groupBy", .expression, "Every step keeps its state apart for each value.")
  static let steps = Key(
    "steps", .list(.anyOf([.section(StepKey.all), .value(.choice(StepKey.bareNames))])),
    "What is done to each record, in order.")

  static let sources = [from, merge, combineLatest, withLatestFrom, zip]
  static let all = sources + [groupBy, steps, by, within, was]
}

/// The keys of an entry of `steps`, made from the steps' declarations.
enum StepKey {
  static let all = standardSteps.map { key(for: $0) }
  /// The names of the steps that may stand without a value.
  static let bareNames = standardSteps.filter { $0.canStandAlone }.map { $0.name }

  static let retryFor = Key("for", .duration, "How long a call is tried again while its service is away.")
  static let lastingRetry = Key(UseKey.retry.name, .section(UseKey.retry.keys + [retryFor]), UseKey.retry.help)

  static func key(for option: OptionDeclaration) -> Key {
    Key(option.name, form(of: option.shape), option.help, required: option.isRequired)
  }

  private static func key(for kind: any StepKind.Type) -> Key {
    guard case .mapping(let options) = kind.optionType.shape else {
      return Key(kind.name, form(of: kind.optionType.shape), kind.summary)
    }
    let keys = options.map { key(for: $0) }
    let useKeys = UseKey.all.map { kind.keepsFailedCalls && $0.name == lastingRetry.name ? lastingRetry : $0 }
    return Key(kind.name, kind.callsPlugin ? .pluginUse(useKeys + keys) : .section(keys), kind.summary)
  }

  /// Unlike a plugin's options, a step's own options hold no templates.
  private static func form(of shape: OptionType.Shape) -> Key.Form {
    if case .dictionary(let member) = shape { .named(.value(member)) } else { .value(shape) }
  }
}

extension StepKind {
  fileprivate static var canStandAlone: Bool { optionsWhenBare != nil }
}
