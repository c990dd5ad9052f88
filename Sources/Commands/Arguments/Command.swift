/// A command, declared once: parsing, `--help`, completions and the man page all come from this.
struct Command: Sendable {
  let name: String
  let summary: String
  /// As the usage line shows them: `NAME`, `[NAME]` if it may be left out, `FILE...` for one or more.
  var operands: [String] = []
  var flags: [Flag] = []
  /// More than the summary says.
  var details: String?
  let examples: [String]
  let action: @Sendable (Arguments, CommandEnvironment) throws(Exit) -> Void

  var allFlags: [Flag] { flags + [.config, .help] }
}

struct Flag: Equatable, Sendable {
  let name: String
  var letter: Character?
  /// What its value is called; nil for a switch.
  var value: String?
  var choices: [String] = []
  let help: String

  static let config = Flag(
    name: "config", letter: "c", value: "FILE", help: "The configuration (default: plugins.yaml).")
  static let help = Flag(name: "help", letter: "h", help: "Show this help.")
  static let json = Flag(name: "json", help: "Print JSON.")
}

/// What a command was called with.
struct Arguments: Sendable {
  var operands: [String] = []
  /// By the flag's name; a switch has an empty value.
  var values: [String: String] = [:]
  /// All the values of each flag, for one that may be given several times.
  var allValues: [String: [String]] = [:]

  subscript(flag: Flag) -> String? { values[flag.name] }

  func has(_ flag: Flag) -> Bool { self[flag] != nil }

  /// A flag's value as a whole number that is not negative.
  func count(_ flag: Flag) throws(Exit) -> Int? {
    guard let text = self[flag] else { return nil }
    guard let number = Int(text), number >= 0 else {
      throw .misuse("--\(flag.name) takes a whole number, not '\(text)'")
    }
    return number
  }

  var configurationPath: String { self[.config] ?? "plugins.yaml" }
}
