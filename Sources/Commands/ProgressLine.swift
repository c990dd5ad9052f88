import Glibc
import Platform

/// A line on the terminal that tells how far some long work has come. Any thread may call it.
///
/// It appears only once the work has taken a second, and only if standard error is a terminal.
final class ProgressLine: Sendable {
  private struct State {
    var isShown = false
    var isEnded = false
    var hiddenUntil = SystemClock.monotonic.now + ProgressLine.delay
  }

  private static let delay = Duration.seconds(1)
  private static let erase = "\r\u{1B}[K"

  private let state = Locked(State())

  /// - Parameter describe: is called several times a second, on another thread, until `end`.
  init(isWanted: Bool, describe: @escaping @Sendable () -> String) {
    guard isWanted else { return }
    SystemThread(name: "progress") { [state] in
      while state.wait(atMost: .milliseconds(200), for: { $0.isEnded ? true : nil }) == nil {
        let text = describe()
        state.withLock { state in
          guard !state.isEnded, SystemClock.monotonic.now >= state.hiddenUntil else { return }
          state.isShown = true
          Self.write(Self.erase + text)
        }
      }
    }
  }

  /// Writes a line of the log in place of the progress, which then comes back below it.
  @Sendable func say(_ line: String) {
    state.withLock { Self.write((exchange(&$0.isShown, with: false) ? Self.erase : "") + line + "\n") }
  }

  /// Takes the line off the screen for good.
  func end() {
    state.withLock { $0.isEnded = true }
    makeRoom()
  }

  /// Takes the line off the screen for a second, because something else is about to be printed there.
  func makeRoom() {
    state.withLock { state in
      state.hiddenUntil = SystemClock.monotonic.now + Self.delay
      if exchange(&state.isShown, with: false) { Self.write(Self.erase) }
    }
  }

  private static func write(_ text: String) {
    try? Files.write(Bytes(text.utf8), to: STDERR_FILENO, named: "standard error")
  }
}
