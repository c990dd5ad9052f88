/// Something that a step does at a time of its own. The stream fires it when its deadline has come.
package final class StepTimer {
  /// What `run --once` does with the timer when the polls are over.
  package enum SingleRunRule: Int, CaseIterable {
    case firesEarly, firesIfDue, neverFires
  }

  package let inSingleRun: SingleRunRule
  /// The next deadline on the stream's clock, or nil if nothing waits.
  package let deadline: () -> Instant?
  package let fire: () -> Void
  /// Set by the stream, which asks for the deadline again only after this has been called.
  package var onChange: () -> Void = {}

  init(inSingleRun: SingleRunRule, deadline: @escaping () -> Instant?, fire: @escaping () -> Void) {
    self.inSingleRun = inSingleRun
    self.deadline = deadline
    self.fire = fire
  }

  /// Tells the stream that the deadline may have changed.
  func reschedule() { onChange() }
}
