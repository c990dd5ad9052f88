import Configuration
import Glibc
import Platform

/// What a command takes from the process, so that tests can give it their own.
struct CommandEnvironment: Sendable {
  var plugins: [PluginType]
  var sinks: [SinkType]
  var variables = processVariables
  /// Takes bytes for standard output.
  var write: @Sendable (Bytes) -> Void = { bytes in
    // Whoever reads has had enough, as `head` does.
    if (try? Files.write(bytes, to: STDOUT_FILENO, named: "standard output")) == nil {
      Program.end(status: errno == EPIPE ? 0 : 1)
    }
  }
  /// Takes a line for standard error.
  var say: @Sendable (String) -> Void = Log.writeToStandardError
  var isOutputATerminal = isatty(STDOUT_FILENO) == 1
  var isErrorATerminal = isatty(STDERR_FILENO) == 1

  var usesColor: Bool { isOutputATerminal && (variables["NO_COLOR"] ?? "").isEmpty && variables["TERM"] != "dumb" }

  /// Writes a line to standard output.
  func print(_ line: String) { write(Bytes((line + "\n").utf8)) }

  func loader(isReplay: Bool = false) -> ConfigurationLoader {
    ConfigurationLoader(plugins: plugins, sinks: sinks, environment: variables, isReplay: isReplay)
  }

  /// The configuration that `-c` names.
  func configuration(_ arguments: Arguments, isReplay: Bool = false) throws(Exit) -> Configuration {
    let path = arguments.configurationPath
    guard Files.exists(path) else {
      throw .misuse("there is no \(path); 'scheduler init' writes a first one, and -c FILE names another")
    }
    do { return try loader(isReplay: isReplay).load(path: path) } catch { throw Exit(error) }
  }

  /// The configuration for a command that sends no request, and so can do without keys.
  func configurationWithoutKeys(_ arguments: Arguments) throws(Exit) -> Configuration {
    do { return try configuration(arguments) } catch { return try configuration(arguments, isReplay: true) }
  }

  /// The same, but nil if the command is to ask a running program without it: with `--socket`, or after a bad edit.
  func configurationUnlessAsking(_ arguments: Arguments) throws(Exit) -> Configuration? {
    guard !arguments.has(.socket) else { return nil }
    do { return try configurationWithoutKeys(arguments) } catch {
      guard try ControlClient.ifRunning(arguments) != nil else { throw error }
      return nil
    }
  }
}

/// The environment of this process.
package var processVariables: [String: String] {
  var variables: [String: String] = [:]
  var entry = environ
  while let text = entry.pointee {
    let parts = String(cString: text).utf8.split(
      separator: UInt8(ascii: "="), maxSplits: 1, omittingEmptySubsequences: false)
    if parts.count == 2 { variables[String(Substring(parts[0]))] = String(Substring(parts[1])) }
    entry += 1
  }
  return variables
}
