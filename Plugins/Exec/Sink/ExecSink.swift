import Expressions
import Glibc
import Platform
import PluginKit

/// The `exec` sink, which runs a program for each record and gives it the record as a JSON line on standard input.
package final class ExecSink: CallbackSinkPlugin {
  package static let name = "exec"
  package static let summary = "Runs a command for each record."
  package static let placement = SinkPlacement.oneNode
  package static let runsPrograms = true
  package static let takesRetry = true

  package struct Options: PluginOptions {
    @PerRecord var program: RecordOptions<ProgramOptions>
    @Option("For one record. 30s by default.") var timeout: Duration?

    package init() {}
  }

  struct ProgramOptions: PluginOptions {
    @Option("The program and its arguments. No shell reads them.") var command: Words
    @Option("Variables to add to its environment.") var env: Variables?
  }

  /// A word that comes out null is empty, so that the words after it keep their places.
  struct Words: OptionValue {
    let all: [String]

    static var optionType: OptionType { OptionType(.list(.text)) }

    static func read(_ input: OptionInput) throws(OptionError) -> Words? {
      let value = try input.json()
      return Words(all: (value.array ?? [value]).map { $0.text ?? "" })
    }
  }

  /// A variable that comes out null is empty, so that an inherited value does not show through.
  struct Variables: OptionValue {
    let byName: [String: String]

    static var optionType: OptionType { OptionType(.dictionary(.text)) }

    static func read(_ input: OptionInput) throws(OptionError) -> Variables? {
      try input.json().object.map { Variables(byName: Dictionary($0.map { ($0.key, $0.value.text ?? "") }) { $1 }) }
    }
  }

  package static func mistakes(in options: Options) -> [OptionMistake] {
    guard case .value(.array([])) = options.program.input.setting["command"] else { return [] }
    return [OptionMistake("the command is empty", at: .value("command"))]
  }

  private let program: RecordOptions<ProgramOptions>
  private let timeout: Duration
  /// Whether status 75 (`EX_TEMPFAIL`) is a fault that is waited for. Without `retry` it is a failure like any other.
  private let waitsAtTemporaryFailure: Bool

  package init(options: Options, context: SinkContext) {
    program = options.program
    timeout = options.timeout ?? .seconds(30)
    waitsAtTemporaryFailure = context.hasRetry
  }

  package func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) throws -> (any Cancellable)?
  {
    let record = batch[batch.startIndex]
    let name: String
    let process: Subprocess
    do {
      let options = try program.filledIn(from: record, describe: \.message)
      name = options.command.all.first ?? ""
      process = try start(options, input: record.line + [.newline])
    } catch let error as FetchError {
      done(.success(.refused(error)))
      return nil
    }
    do {
      // It waits on a small thread of its own, so that any number of slow commands hold up no other sink.
      try SystemThread(name: "sink-command", stackSize: SystemThread.smallStackSize) {
        [timeout, waitsAtTemporaryFailure] in
        let outcome = process.run(timeout: timeout, outputLimit: nil)
        let error = FetchError(outcome.ending == .timedOut ? .timeout : .plugin, "\(name) \(outcome.complaint)")
        if waitsAtTemporaryFailure, outcome.ending == .exited(75) { return done(.failure(SinkError(error.message))) }
        done(.success(outcome.isSuccess ? .written(through: record) : .refused(error, mayPass: true)))
      }
    } catch {
      process.cancel()
      _ = process.finish()
      throw error
    }
    return Alarm(cancel: process.cancel)
  }

  /// Throws a `FetchError` if it is the record that keeps the program from starting.
  private func start(_ options: ProgramOptions, input: Bytes) throws -> Subprocess {
    do throws(SystemError) {
      return try Subprocess(
        options.command.all, folder: program.input.folder, environment: options.env?.byName ?? [:], input: input)
    } catch {
      // A program that is missing may yet be installed, but what a record put into the command will not change.
      guard error.code == E2BIG || error.code == EINVAL || isChosenByRecord else { throw error }
      throw FetchError(.plugin, error.description)
    }
  }

  /// Whether a template names the program.
  private var isChosenByRecord: Bool {
    guard let command = program.input.setting["command"] else { return false }
    guard case .list(let words) = command else { return command.contains(template: \.usesInput) }
    return words.first?.contains(template: \.usesInput) ?? false
  }
}
