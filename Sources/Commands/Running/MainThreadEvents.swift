import Glibc
import Platform

/// What the main thread waits for while the others work.
final class MainThreadEvents: Sendable {
  enum Event: Equatable {
    /// SIGINT or SIGTERM.
    case signal
    /// Nobody reads standard output any more.
    case outputClosed
    case reload
    /// The round of `run --once` is over.
    case finished(isDelivered: Bool)
  }

  private let waiting = Locked<[Event]>([])

  func post(_ event: Event) { waiting.withLock { if !$0.contains(event) { $0.append(event) } } }

  var isStopWanted: Bool { waiting.current.contains(.signal) }

  /// Nil if the time runs out first.
  func next(atMost limit: Duration? = nil) -> Event? {
    waiting.wait(atMost: limit) { $0.isEmpty ? nil : $0.removeFirst() }
  }

  /// Turns signals into events. A second SIGINT ends the process at once, for a user who will not wait.
  func listenForSignals() {
    var signals = sigset_t()
    sigemptyset(&signals)
    for signal in [SIGINT, SIGTERM, SIGHUP] { sigaddset(&signals, signal) }
    pthread_sigmask(SIG_BLOCK, &signals, nil)
    SystemThread(name: "signals") { [signals] in
      var signals = signals
      var signal = Int32(0)
      var isStopping = false
      while sigwait(&signals, &signal) == 0 {
        if signal == SIGINT && isStopping { _exit(130) }
        isStopping = isStopping || signal != SIGHUP
        self.post(signal == SIGHUP ? .reload : .signal)
      }
    }
  }
}
