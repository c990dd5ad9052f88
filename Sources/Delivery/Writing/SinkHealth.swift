import Control
import Store

/// Puts one record on `health` when a sink begins to fail, and one when it works again, across restarts too.
///
/// It belongs to the sink's scheduler.
final class SinkHealth {
  /// How long `whenReported` waits for an engine that cannot store the record.
  private static let longestWait = Duration.seconds(5)

  private let sink: String
  private let cursor: Cursor
  private let engine: any EngineControl
  private let scheduler: any Scheduler
  /// What `health` said last. Nil until that has been read from the store.
  private var isKnownToFail: Bool?
  private var fault: String?
  private var isReporting = false
  private var waiting: [() -> Void] = []

  init(sink: String, cursor: Cursor, engine: any EngineControl, scheduler: any Scheduler) {
    self.sink = sink
    self.cursor = cursor
    self.engine = engine
    self.scheduler = scheduler
  }

  /// - Parameter fault: nil if the sink works.
  func update(fault: String?) {
    self.fault = fault
    guard !isReporting else { return }
    if isKnownToFail == nil {
      // If the store is away, the next update tries again.
      do { isKnownToFail = try cursor.value(in: .failing) != nil } catch { return }
    }
    let isFailing = fault != nil
    guard isFailing != isKnownToFail else { return }
    isReporting = true
    let health = Confined(self, to: scheduler)
    engine.report(SinkHealthReport(sink: sink, isFailing: isFailing, message: fault ?? "it works again")) {
      health.send { $0.finishReport(isFailing: isFailing) }
    }
  }

  /// Called while another node delivers, which may report too.
  func forgetLastReport() { isKnownToFail = nil }

  /// Runs the action once no report is under way.
  func whenReported(_ action: @escaping () -> Void) {
    guard isReporting else { return action() }
    waiting.append(action)
    scheduler.after(Self.longestWait) { [weak self] in self?.releaseWaiting() }
  }

  private func finishReport(isFailing: Bool) {
    // If this fails, the next run says the same once more.
    try? cursor.setValue(isFailing ? [] : nil, in: .failing, at: scheduler.now)
    isKnownToFail = isFailing
    isReporting = false
    update(fault: fault)
    if !isReporting { releaseWaiting() }
  }

  private func releaseWaiting() {
    for action in exchange(&waiting, with: []) { action() }
  }
}
