import Configuration
import Cron

extension Feeds {
  /// As in Vixie cron, a clock that is set back by less than this does not repeat a poll at a fixed time of day.
  private static let longestCorrection = Duration.seconds(3 * 3600)

  /// Keeps every wait as long as it was when the wall clock is set, by moving its start and its end with the clock.
  /// Only `cron` schedules follow the new time.
  func clockDidStep(by step: Duration) {
    timetable = PollTimetable()
    for instance in all.flatMap(\.orderedInstances) {
      instance.memory.moveTimes { $0 + step }
      instance.poll?.began += step
      if instance.notBefore != .distantPast { instance.notBefore += step }
      instance.nextHealthCheck = instance.nextHealthCheck.map { $0 + step }
      if let check = instance.nextHealthCheck { timetable.add(.health, of: instance, at: check) }
      movePolls(of: instance, by: step)
      save(instance)
    }
  }

  private func movePolls(of instance: FeedInstance, by step: Duration) {
    if let cron = instance.feed.definition.cron, !instance.feed.behavior.lifetime.runsOn {
      if step < .zero, cron.hasWildcardTime || step <= .zero - Self.longestCorrection {
        instance.memory.lastTurn = instance.memory.lastTurn.map { min($0, events.now) }
        if let poll = instance.poll { poll.turn = min(poll.turn, events.now) }
        if instance.isWaiting { return schedule(instance) }
      }
    } else {
      instance.memory.lastTurn = instance.memory.lastTurn.map { $0 + step }
      instance.poll?.turn += step
      instance.next = instance.next.map { ($0.turn + step, $0.at + step) }
    }
    if instance.isWaiting, let time = instance.next?.at { timetable.add(.poll, of: instance, at: time) }
  }
}
