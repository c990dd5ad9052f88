/// An operator's alarm. It is set and cancelled in the chain's turn, and rings in it too.
final class ChainAlarm {
  let scheduler: any Scheduler
  private let turn: Turn
  private var alarm: Alarm?
  private var action: (() -> Void)?
  /// Rises with each `set`, so that an earlier alarm which is already waiting for the turn does nothing.
  private var generation = 0

  var isSet: Bool { action != nil }

  fileprivate init(on scheduler: any Scheduler, turn: Turn) {
    self.scheduler = scheduler
    self.turn = turn
  }

  /// Replaces the alarm that is set, if any.
  func set(after delay: Duration, _ action: @escaping () -> Void) {
    cancel()
    generation += 1
    self.action = action
    let ring = Unchecked { [self, generation] in
      turn.run { if self.generation == generation { self.action.take()?() } }
    }
    alarm = scheduler.schedule(after: delay) { ring.value() }
  }

  func cancel() {
    let released = action.take()
    alarm.take()?.cancel()
    withExtendedLifetime(released) {}
  }
}

extension Outlet {
  /// An alarm that is cancelled when the outlet closes. Do not set it after that.
  func makeAlarm(on scheduler: any Scheduler) -> ChainAlarm {
    let alarm = ChainAlarm(on: scheduler, turn: chain.turn)
    onClose(alarm.cancel)
    return alarm
  }
}
