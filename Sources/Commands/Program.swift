import Configuration
import Glibc
import Platform
import StandardPlugins

/// The `scheduler` program. A package with plugins of its own calls `main` with a longer list.
public enum Program {
  /// In the order in which `--help` lists them.
  static let commands: [Command] = [
    .initialize, .tryOut, .check, .run, .tail, .set, .fetch, .status, .history, .why, .resend, .pause, .resume, .backup,
    .plan, .test, .reset, .migrate,
    .plugins, .schema, .completions,
  ]

  /// Runs the command that the process was started with, and exits.
  public static func main(plugins: [any SourcePlugin.Type]) -> Never { main(plugins: plugins, sinks: []) }

  /// Like `main(plugins:)`, with more kinds of sink. One that has the name of a standard sink replaces it.
  public static func main(plugins: [any SourcePlugin.Type], sinks: [any SinkPlugin.Type]) -> Never {
    // A closed pipe or a file-size limit must be an error of the write, not the end of the process.
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    let types = plugins.preferringOwnPlugins.map { PluginType($0) }
    let environment = CommandEnvironment(plugins: types, sinks: standardSinks.adding(sinks))
    end(status: run(Array(CommandLine.arguments.dropFirst()), in: environment))
  }

  /// Ends the process without the exit handlers of the C libraries. Those free memory that a thread may still be using,
  /// such as the network thread while it closes its connections.
  static func end(status: Int32) -> Never {
    Subprocess.endAll()
    fflush(nil)
    _exit(status)
  }

  /// Returns the exit status.
  static func run(_ words: [String], in environment: CommandEnvironment) -> Int32 {
    do throws(Exit) {
      switch try ArgumentParser(commands: commands).parse(words) {
      case .help(let command): environment.print(command.map(Help.page) ?? Help.overview(of: commands))
      case .version: environment.print("scheduler \(programVersion)")
      case .call(let command, let arguments): try command.action(arguments, environment)
      }
      return 0
    } catch {
      if let message = error.message { environment.say(message) }
      return error.status
    }
  }
}

/// Why a command ends with a status other than 0.
struct Exit: Error {
  let status: Int32
  /// For standard error; nil where all has been said.
  let message: String?

  var isMisuse: Bool { status == 2 }

  /// Something failed at run time.
  static func failure(_ message: String? = nil) -> Exit { Exit(status: 1, message: message.map { "scheduler: \($0)" }) }

  /// The command was called wrongly.
  static func misuse(_ message: String) -> Exit { Exit(status: 2, message: "scheduler: \(message)") }
}

extension Exit {
  init(_ diagnostics: Diagnostics) { self.init(status: 2, message: diagnostics.description) }
}
