import Platform

/// Reads a command line. Flags may stand before or after operands, and `--` ends them.
struct ArgumentParser {
  enum Request {
    case help(Command?)
    case version
    case call(Command, Arguments)
  }

  let commands: [Command]

  func parse(_ words: [String]) throws(Exit) -> Request {
    // `-c FILE` may come before the command.
    let leading =
      words.first == "-c" || words.first == "--config" ? 2 : words.first?.hasPrefix("--config=") == true ? 1 : 0
    guard words.count > leading else { throw Exit(status: 2, message: Help.overview(of: commands)) }
    let rest = words[(leading + 1)...]
    switch words[leading] {
    case "--version", "-V", "version": return .version
    case "--help", "-h", "help": return .help(try rest.first.map(command))
    default: return try parse(words[..<leading] + rest, for: command(named: words[leading]))
    }
  }

  private func command(named name: String) throws(Exit) -> Command {
    if let command = commands.first(where: { $0.name == name }) { return command }
    throw .misuse(
      "there is no command '\(name)'"
        + hint(for: name, among: commands.map(\.name), otherwise: "see 'scheduler --help'"))
  }

  private func parse(_ words: ArraySlice<String>, for command: Command) throws(Exit) -> Request {
    var words = words
    var arguments = Arguments()
    while let word = words.popFirst() {
      if word == "--" {
        arguments.operands += words
        break
      }
      guard word.hasPrefix("-"), word != "-", Double(word) == nil else {
        arguments.operands.append(word)
        continue
      }
      let parts = word.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
      let flag = try flag(parts[0], of: command)
      if flag == .help { return .help(command) }
      let given = try value(of: flag, given: parts.dropFirst().first, orNextOf: &words)
      arguments.values[flag.name] = given
      arguments.allValues[flag.name, default: []].append(given)
    }
    try checkOperands(arguments.operands, of: command)
    return .call(command, arguments)
  }

  private func flag(_ word: String, of command: Command) throws(Exit) -> Flag {
    if let flag = command.allFlags.first(where: { word == "--" + $0.name || word == $0.letter.map { "-\($0)" } }) {
      return flag
    }
    let nearest = nearestName(to: word, among: command.allFlags.map { "--" + $0.name })
    let hint = nearest.map { "did you mean \($0)?" } ?? "see 'scheduler \(command.name) --help'"
    throw .misuse("\(command.name) has no option \(word); \(hint)")
  }

  private func value(of flag: Flag, given: String?, orNextOf words: inout ArraySlice<String>) throws(Exit) -> String {
    guard let name = flag.value else {
      guard given == nil else { throw .misuse("--\(flag.name) takes no value") }
      return ""
    }
    guard let value = given ?? words.popFirst(), !value.isEmpty else { throw .misuse("--\(flag.name) needs a \(name)") }
    guard flag.choices.isEmpty || flag.choices.contains(value) else {
      throw .misuse("--\(flag.name) takes one of \(flag.choices.joined(separator: ", ")), not '\(value)'")
    }
    return value
  }

  private func checkOperands(_ given: [String], of command: Command) throws(Exit) {
    let needed = command.operands.filter { !$0.hasPrefix("[") }
    if given.count < needed.count {
      throw .misuse(
        "\(command.name) needs \(needed[given.count...].joined(separator: " "))\nusage: \(Help.usage(of: command))")
    }
    if given.count > command.operands.count && command.operands.last?.hasSuffix("...") != true {
      let extra = given[command.operands.count]
      let hint = extra.hasSuffix(".yaml") || extra.hasSuffix(".yml") ? "; name a configuration with -c \(extra)" : ""
      throw .misuse("unexpected '\(extra)'\(hint)\nusage: \(Help.usage(of: command))")
    }
  }
}
