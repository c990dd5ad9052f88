import Configuration
import Platform

extension Command {
  static let plugins = Command(
    name: "plugins", summary: "List the sources and sinks, or show one's options.", operands: ["[NAME]"],
    examples: ["scheduler plugins", "scheduler plugins newsapi"]
  ) { arguments, environment throws(Exit) in
    let (sources, sinks) = try environment.allPlugins(arguments)
    guard let name = arguments.operands.first else { return environment.print(PluginReference.list(sources, sinks)) }
    let texts = [
      sources.last { $0.name.looseName == name.looseName }.map { PluginReference.text(for: $0) },
      sinks.last { $0.name.looseName == name.looseName }.map { PluginReference.text(for: $0) },
    ]
    guard texts.contains(where: { $0 != nil }) else {
      let names = sources.map(\.name) + sinks.map(\.name)
      throw .misuse(
        "there is no plugin '\(name)'" + hint(for: name, among: names, otherwise: "see 'scheduler plugins'"))
    }
    environment.print(texts.compactMap { $0 }.joined(separator: "\n"))
  }

  static let schema = Command(
    name: "schema", summary: "Print a JSON Schema, with which editors complete and check the configuration.",
    details: "Save it, and begin the configuration with: # yaml-language-server: $schema=scheduler.schema.json",
    examples: ["scheduler schema > scheduler.schema.json"]
  ) { arguments, environment throws(Exit) in
    let (sources, sinks) = try environment.allPlugins(arguments)
    environment.print(ConfigurationSchema.json(plugins: sources, sinks: sinks).indented)
  }

  static let completions = Command(
    name: "completions", summary: "Print completions for bash, zsh or fish, or the man page.", operands: ["SHELL"],
    details: "SHELL is bash, zsh or fish; with man it prints the man page.",
    examples: ["source <(scheduler completions bash)", "scheduler completions man | man -l -"]
  ) { arguments, environment throws(Exit) in
    let completions = Completions(commands: Program.commands, plugins: environment.plugins.map(\.name))
    switch arguments.operands[0] {
    case "bash": environment.print(completions.bash)
    case "zsh": environment.print(completions.zsh)
    case "fish": environment.print(completions.fish)
    case "man": environment.print(ManPage(commands: Program.commands).roff)
    case let other: throw .misuse("there are completions for bash, zsh and fish, not '\(other)'")
    }
  }
}

extension CommandEnvironment {
  /// The built-in plugins, and those declared beside the configuration.
  fileprivate func allPlugins(_ arguments: Arguments) throws(Exit) -> (sources: [PluginType], sinks: [SinkType]) {
    let path = arguments.configurationPath
    do { return (try loader().plugins(besides: path), try loader().sinks(besides: path)) } catch { throw Exit(error) }
  }
}
