import Platform

/// A running `alert`. A group is quiet, pending (`when` holds, but not yet for long enough) or firing.
final class Alerts {
  /// A group that is pending or firing. Nothing is stored for a quiet one.
  fileprivate struct Alert {
    var isFiring: Bool
    /// The wall time at which `when` began to hold.
    let since: Instant
    /// The wait until it fires or, once it is firing, until it is repeated.
    var wait: StepDeadlines.Wait
  }

  private let options: AlertStep.Options
  private let context: StepContext
  private let alerts: StateTable
  private let latestRecords: StateTable
  private let pending: StepDeadlines
  /// Kept even without `repeat`, so that adding it applies to the alerts that are firing.
  private let firing: StepDeadlines

  init(_ options: AlertStep.Options, in context: StepContext) {
    self.options = options
    self.context = context
    alerts = context.storage.table(.groups)
    latestRecords = context.storage.table(.cells)
    pending = StepDeadlines(in: context.storage)
    firing = StepDeadlines(in: context.storage, part: .repeats)
    pending.fire(after: options.for ?? .zero, inSingleRun: .firesIfDue, in: context) { [unowned self] in
      endWait($0, of: $1, in: pending)
    }
    firing.fire(after: options.repeat, inSingleRun: .neverFires, in: context) { [unowned self] in
      endWait($0, of: $1, in: firing)
    }
  }

  func receive(_ record: Record, group: RecordGroup) {
    let now = context.realArrivalTime
    if let alert = self[group], !alert.isFiring, alert.wait.since + (options.for ?? .zero) <= now {
      // The timer is overdue, as after a restart. The condition has held for long enough, whatever this record says.
      fire(alert, of: group)
    }
    let alert = self[group]
    guard let isActive = isActive(record, wasFiring: alert?.isFiring == true) else { return }
    guard isActive else {
      if let alert { end(alert, of: group, by: record) }
      return
    }
    latestRecords[group.bytes] = record.stored
    if let alert {
      if !alert.isFiring { context.tally.noteReplaced() }
      return
    }
    let begun = Alert(
      isFiring: false, since: context.host.clock.wallTime(of: now), wait: pending.add(group, since: now))
    self[group] = begun
    context.tally.add(1)
    if options.for == nil { fire(begun, of: group) }
  }

  /// Whether the group is pending or firing after this record. Nil if the expression fails.
  private func isActive(_ record: Record, wasFiring: Bool) -> Bool? {
    guard wasFiring, let clear = options.clear else {
      return context.value(of: options.when.expression, for: record, label: "alert when")?.isTruthy
    }
    return context.value(of: clear.expression, for: record, label: "alert clear").map { !$0.isTruthy }
  }

  private func endWait(_ wait: StepDeadlines.Wait, of group: RecordGroup, in deadlines: StepDeadlines) {
    // After a failed read the group may not know of this wait. Remove it, or it would fire for ever.
    guard let alert = self[group], alert.wait == wait else { return deadlines.remove(wait) }
    fire(alert, of: group)
  }

  private func fire(_ alert: Alert, of group: RecordGroup) {
    removeWait(of: alert)
    self[group] = Alert(isFiring: true, since: alert.since, wait: firing.add(group, since: context.realArrivalTime))
    guard let record = latestRecords[group.bytes].flatMap({ Record(stored: $0) }) else { return }
    emit(record, state: "firing", since: alert.since, group: group)
  }

  private func end(_ alert: Alert, of group: RecordGroup, by record: Record) {
    removeWait(of: alert)
    self[group] = nil
    latestRecords[group.bytes] = nil
    if alert.isFiring { emit(record, state: "resolved", since: alert.since, group: group) }
  }

  private func removeWait(of alert: Alert) {
    (alert.isFiring ? firing : pending).remove(alert.wait)
    if !alert.isFiring { context.tally.add(-1) }
  }

  private func emit(_ record: Record, state: String, since: Instant, group: RecordGroup) {
    var alert = record.adding(["state": .string(state), "since": .string(since.iso8601Milliseconds)], as: "alert")
    alert[.kind] = "alert"
    context.emit(alert, group)
  }

  private subscript(group: RecordGroup) -> Alert? {
    get { alerts[group.bytes].flatMap(Alert.init(stored:)) }
    set { alerts[group.bytes] = newValue?.stored }
  }
}

extension Alerts.Alert {
  fileprivate init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard let isFiring = reader.number(), let since = reader.number(), let wait = StepDeadlines.Wait(from: &reader)
    else { return nil }
    self.init(isFiring: isFiring == 1, since: Instant(unixMicroseconds: since), wait: wait)
  }

  fileprivate var stored: Bytes { Bytes(numbers: isFiring ? 1 : 0, since.unixMicroseconds) + wait.key }
}
