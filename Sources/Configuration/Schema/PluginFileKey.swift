import PluginKit

/// The keys of a `plugin.yaml`.
enum PluginFileKey {
  static let name = Key("name", .text, "What users write after `plugin:`, or for a sink after `type:`.", required: true)
  static let summary = Key("summary", .text, "One line for `scheduler plugins`.")
  static let options = Key(
    "options", .named(.section([required, secret, fallback, summary, type, choices])), "What users may set.")
  static let every = Key("every", .duration, "The time between polls, unless the feed sets one.")
  static let budget = Key("budget", .section(BudgetKey.all), "What the service allows.")
  static let program = Key("program", .texts, "A program that speaks JSON lines, and its arguments.")
  static let sink = Key("sink", .value(.choice(["webhook", "exec"])), "The sink that this one is built on.")

  static let all = [name, summary, options, every, FeedKey.watch, budget, UseKey.plugin, UseKey.with, program, sink]

  // MARK: The keys of an option

  static let required = Key("required", .flag, "Users must set it.")
  static let secret = Key("secret", .flag, "Its value is never shown.")
  static let fallback = Key("default", .any, "Its value unless users set it.")
  static let type = Key("type", .value(.choice(types.map(\.name))), "What kind of value it takes. By default, any.")
  static let choices = Key("choices", .texts, "The texts that it may be.")

  static let types: [(name: String, shape: OptionType.Shape)] = [
    ("text", .text), ("number", .number), ("flag", .flag), ("duration", .duration), ("url", .url),
    ("list", .list(.json)), ("path", .path),
  ]
}
