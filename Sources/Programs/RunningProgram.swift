import Platform
import PluginKit

/// A program whose output is read line by line. One thread at a time uses it, but any may cancel its `process`.
package final class RunningProgram: @unchecked Sendable {
  /// What a poll allows a program.
  package struct Limits: Sendable {
    /// For each line.
    package let timeout: Duration
    package let lineLength: Int
    package let depth: Int

    package init(_ context: PollContext) {
      timeout = context.timeout
      lineLength = context.limits.bodySize
      depth = context.limits.depth
    }
  }

  package let process: Subprocess
  /// What messages call it.
  package let name: String
  private var splitter = LineSplitter()
  private var outcome: Subprocess.Outcome?

  package init(_ process: Subprocess, name: String) {
    self.process = process
    self.name = name
  }

  /// Whether it has been ended, or has been seen to end.
  var hasEnded: Bool { outcome != nil || process.isInterrupted }

  /// Waits for at least one more line that is not blank. Nil once the program has ended, or was ended for its silence.
  package func nextLines(within limits: Limits) -> [LineSplitter.Line]? {
    guard outcome == nil else { return nil }
    let deadline = SystemClock.monotonic.now + limits.timeout
    while let piece = process.read(until: deadline) {
      let lines = splitter.lines(adding: piece, limit: limits.lineLength)
      if !lines.isEmpty { return lines }
    }
    let outcome = process.finish(endingChildren: true)
    self.outcome = outcome
    // If the program failed, a last line without a line break may be incomplete, so it is dropped.
    return outcome.isSuccess ? splitter.finish().map { [$0] } : nil
  }

  /// Ends the program, unless it has ended, and waits for that.
  @discardableResult
  package func end() -> Subprocess.Outcome {
    if let outcome { return outcome }
    process.cancel()
    let ended = process.finish(endingChildren: true)
    outcome = ended
    return ended
  }

  /// Why the program has failed, once `nextLines` has given nil. Nil if it has succeeded.
  package func failure(within limits: Limits) -> FetchError? {
    let outcome = end()
    guard outcome.ending == .timedOut else { return outcome.failure(of: name) }
    return error(.timeout, "sent no line for \(limits.timeout.readable)")
  }

  /// Ends the program, and adds its standard error to a complaint that is worded to follow its name.
  package func error(_ kind: FetchError.Kind, _ complaint: String) -> FetchError {
    let tail = end().errorTail
    return FetchError(kind, "\(name) \(complaint)" + (tail.isEmpty ? "" : "; its standard error: \(tail)"))
  }
}

extension LineSplitter.Line {
  /// The line as JSON. The error's message is worded to follow "the line".
  package func json(within limits: RunningProgram.Limits) throws(FetchError) -> JSON {
    guard let bytes else { throw FetchError(.limit, "is longer than limits.bodySize") }
    do {
      return try JSON(parsing: bytes, maxDepth: limits.depth)
    } catch  where error.isTooDeep {
      throw FetchError(.limit, "is nested deeper than limits.depth")
    } catch {
      throw FetchError(.decoding, "is not JSON (\(bytes.text.shortened(to: 200)))")
    }
  }
}
