import Platform

/// The timers of all streams, ordered by their deadlines. Of two with the same deadline, the first in the file is first.
final class TimerQueue {
  /// A timer with its deadline as a wall time.
  struct Entry: Comparable {
    let deadline: Instant
    fileprivate let index: Int

    static func < (left: Entry, right: Entry) -> Bool { (left.deadline, left.index) < (right.deadline, right.index) }
  }

  private struct Slot {
    let timer: StepTimer
    let pipeline: Pipeline
    /// A heap entry with any other deadline is out of date, and is dropped when it comes to the top.
    var deadline: Instant?
    var hasChanged = false
  }

  private var slots: [Slot]
  /// One heap for each `SingleRunRule`.
  private var heaps = StepTimer.SingleRunRule.allCases.map { _ in Heap<Entry>() }
  private var changed: [Int] = []
  /// The timers that wait for their lane's backlog. Their records would otherwise overtake those in the backlog.
  private var paused: Set<Int> = []

  init(_ pipelines: [Pipeline]) {
    slots = pipelines.flatMap { pipeline in pipeline.timers.map { Slot(timer: $0, pipeline: pipeline) } }
    for index in slots.indices {
      slots[index].timer.onChange = { [weak self] in self?.noteChange(index) }
      noteChange(index)
    }
  }

  var first: Entry? { StepTimer.SingleRunRule.allCases.compactMap(first).min() }

  /// The first timer that `run --once` may fire.
  func firstInSingleRun(now: Instant) -> Entry? {
    let due = first(.firesIfDue).flatMap { $0.deadline <= now ? $0 : nil }
    return [first(.firesEarly), due].compactMap { $0 }.min()
  }

  func fire(_ entry: Entry, through flow: FlowControl, at time: Instant) {
    let slot = slots[entry.index]
    guard let lane = slot.pipeline.lane else { return }
    flow.run(in: lane, timerTime: time, slot.timer.fire)
    noteChange(entry.index)
  }

  /// Looks at the paused timers again, after a backlog has been emptied.
  func resumePaused() {
    for index in exchange(&paused, with: []) { noteChange(index) }
  }

  private func noteChange(_ index: Int) {
    guard !slots[index].hasChanged else { return }
    slots[index].hasChanged = true
    changed.append(index)
  }

  private func first(_ rule: StepTimer.SingleRunRule) -> Entry? {
    while let index = changed.popLast() { update(index) }
    while let entry = heaps[rule.rawValue].least {
      if slots[entry.index].deadline == entry.deadline {
        guard slots[entry.index].pipeline.lane?.hasBacklog == true else { return entry }
        slots[entry.index].deadline = nil
        paused.insert(entry.index)
      }
      heaps[rule.rawValue].popLeast()
    }
    return nil
  }

  private func update(_ index: Int) {
    let slot = slots[index]
    let deadline = slot.timer.deadline().map(slot.pipeline.clock.wallTime)
    slots[index].hasChanged = false
    slots[index].deadline = deadline
    guard let deadline, deadline != slot.deadline else { return }
    let heap = slot.timer.inSingleRun.rawValue
    heaps[heap].insert(Entry(deadline: deadline, index: index))
    if heaps[heap].count > 2 * slots.count + 64 {
      heaps[heap].removeAll { [slots] in slots[$0.index].deadline != $0.deadline }
    }
  }
}
