import Configuration
import Engine
import Glibc
import Platform

/// The line that `run --once` keeps up to date on a terminal.
final class Progress: Sendable {
  private struct Counts {
    var polls = 0
    var records = 0
    var failures = 0
    var drawnAt = Duration.zero
  }

  private static let erase = "\r\u{1B}[K"

  private let total: Int
  /// Records are printed on the same terminal; they show the progress, and would run into the line.
  private let sharesTerminal: Bool
  private let counts = Locked(Counts())

  init(of configuration: Configuration, sharesTerminal: Bool) {
    total = configuration.feeds.reduce(0) { $0 + ($1.forEach?.count ?? 1) }
    self.sharesTerminal =
      sharesTerminal && configuration.sinks.contains { $0.plugin?.destination == .standardOutput }
  }

  @Sendable func take(_ notice: PollNotice) {
    guard case .ended(_, _, let records, let failure) = notice else { return }
    counts.withLock { counts in
      counts.polls += 1
      counts.records += records
      if failure != nil { counts.failures += 1 }
      let now = SystemClock.monotonic.now
      guard !sharesTerminal, now - counts.drawnAt > .milliseconds(80) else { return }
      counts.drawnAt = now
      write(Self.erase + line(counts))
    }
  }

  /// Writes a line of the log in place of the progress.
  @Sendable func say(_ line: String) { counts.withLock { _ in write(Self.erase + line + "\n") } }

  func finish() { counts.withLock { write(Self.erase + line($0) + "\n") } }

  private func line(_ counts: Counts) -> String {
    "polled \(counts.polls) of \(total): \(counted(counts.records, "record"))"
      + (counts.failures > 0 ? ", \(counts.failures) failed" : "")
  }

  private func write(_ text: String) { try? Files.write(Bytes(text.utf8), to: STDERR_FILENO, named: "standard error") }
}
