import Platform
import PluginKit
import Reading

/// The items that a program prints.
package struct Exec: SourcePlugin {
  package static let name = "exec"
  package static let runsPrograms = true
  package static let summary = "The output of a program, in JSON, YAML, XML, CSV or text"

  package struct Options: PluginOptions {
    @Option("The program and its arguments. No shell reads them.") var command: [String]
    @Option("Variables to add to the program's environment.") var env: Parameters?
    @Option("Whether the program runs on. Each line is then read as it comes, and the program is restarted if it ends.")
    var stream = false
    @OptionGroup var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) {
      guard command.first?.isEmpty == false else { throw OptionError("it needs a program", option: "command") }
      if stream { _ = try LineDocuments(ReadingSettings(reading)) }
    }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(lifetime: options.stream ? .stream : .poll, requests: 0) }

  package func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    guard !options.stream else { return ProgramStream.Pages(options: options, context: context).eraseToAnyPublisher() }
    return run(in: context).tryMap { output throws(FetchError) in
      try Reader(options.reading, in: context).open(output, contentType: nil, name: nil)
    }
    .pages()
  }

  /// Gives the program's output once it has succeeded.
  private func run(in context: PollContext) -> Request<ReplyBody, FetchError> {
    Request { fulfil in
      do throws(FetchError) {
        let program = try Subprocess.start(options.command, env: options.env, in: context.folder)
        let answer = Confined(fulfil, to: context.scheduler)
        SystemThread(name: "exec") { [timeout = context.timeout, limit = context.limits.bodySize] in
          let result = output(of: program, timeout: timeout, limit: limit)
          answer.send { $0(result) }
        }
        return AnyCancellable { program.cancel() }
      } catch {
        fulfil(.failure(error))
        return AnyCancellable {}
      }
    }
  }

  /// Waits for the program to end.
  private func output(of program: Subprocess, timeout: Duration, limit: Int) -> Result<ReplyBody, FetchError> {
    var buffer = BodyCollector()
    var bufferError: FetchError?
    let outcome = program.run(timeout: timeout, outputLimit: limit) { piece in
      do throws(FetchError) { try buffer.append(piece) } catch {
        bufferError = error
        program.cancel()
      }
    }
    if let error = bufferError ?? outcome.failure(of: options.command[0]) { return .failure(error) }
    return Result { () throws(FetchError) in try buffer.finish() }
  }
}
