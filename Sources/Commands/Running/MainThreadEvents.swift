import Glibc
import Platform

/// What the main thread waits for while the others work.
final class MainThreadEvents: Sendable {
  enum Happening: Equatable {
    /// SIGINT or SIGTERM.
    case signal
    /// Nobody reads standard output any more.
    case stop
    case reload
    /// The round of `run --once` is over.
    case finished(isDelivered: Bool)
  }

  private let waiting = Locked<[Happening]>([])

  func post(_ event: Happening) { waiting.withLock { if !$0.contains(event) { $0.append(event) } } }

  /// Nil if the time runs out first.
  func next(atMost limit: Duration? = nil) -> Happening? {
    waiting.wait(atMost: limit) { $0.isEmpty ? nil : $0.removeFirst() }
  }

  /// Turns signals into happenings. A second SIGINT ends the process at once, for a user who will not wait.
  func listenForSignals() {
    var signals = sigset_t()
    sigemptyset(&signals)
    for signal in [SIGINT, SIGTERM, SIGHUP] { sigaddset(&signals, signal) }
    pthread_sigmask(SIG_BLOCK, &signals, nil)
    SystemThread(name: "signals") { [signals] in
      var (signals, signal, isStopping) = (signals, Int32(0), false)
      while sigwait(&signals, &signal) == 0 {
        if signal == SIGINT && isStopping { _exit(130) }
        isStopping = isStopping || signal != SIGHUP
        self.post(signal == SIGHUP ? .reload : .signal)
      }
    }
  }
}
