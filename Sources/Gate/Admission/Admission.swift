import Platform
import PluginKit
import Store

/// Decides when each exchange may be sent.
///
/// A pass first waits for any hold to end, then for a connection and room in its rates. Last, it is counted in the
/// stored ledger, which is called a reservation. It is sent only once that commit is done.
final class Admission {
  /// A smaller difference between the wall clock and the uptime is noise, not a step.
  private static let smallestClockStep = Duration.seconds(1)

  private let state: GateState
  private let scheduler: any Scheduler
  private let isShared: Bool
  private var lanes = BudgetLanes()
  private var room = WaitingRoom()
  private var unread = UnreadReplies()
  private var lastTicket = 0
  private var isAdmitting = false
  private var holds: HoldList
  /// The wall clock less the uptime, which changes only when the wall clock steps.
  private var bootTime: Instant

  /// The ledger as it was last stored.
  private var ledger: Ledger
  private var clock: LedgerClock
  private var lastDeparture: Ledger.Departure?
  /// For each rate, the alarm that rings when it has more room.
  private var rateAlarms: [String: Alarm] = [:]
  /// The passes that have their slots and wait for the next reservation.
  private var unreserved: [Pass] = []
  private var isReserving = false

  var isPaused = false { didSet { if oldValue && !isPaused { admit() } } }

  init(state: GateState, scheduler: any Scheduler, isShared: Bool) {
    self.state = state
    self.scheduler = scheduler
    self.isShared = isShared
    let stored = state.load()
    ledger = stored.ledger
    holds = HoldList(stored.holds)
    clock = LedgerClock(resuming: stored.ledger, on: scheduler)
    bootTime = scheduler.now - scheduler.uptime
  }

  private var budgets: Budgets { lanes.budgets }

  func configure(budgets: Budgets, connections: Int) {
    let waiting = room.removeAll(from: lanes.all)
    lanes.replaceBudgets(by: budgets)
    for alarm in rateAlarms.values { alarm.cancel() }
    room.setLimit(connections, of: lanes.anyConnection)
    for (key, budget) in budgets.byKey.sorted(by: { $0.key < $1.key }) {
      if let limit = budget.connections { room.setLimit(max(1, limit), of: lanes.connectionSlot(of: key)) }
      updateRoomInRate(of: key)
    }
    waiting.forEach(enqueue)
    admit()
  }

  /// Queues the pass. It may be answered before this returns.
  func begin(_ pass: Pass) {
    lastTicket += 1
    pass.ticket = lastTicket
    enqueue(pass)
    admit()
  }

  /// Ends the pass's exchange, but counts its reply against `limits.connections` and its feed until `end`.
  func keepUnreadReply(of pass: Pass, size: Int) {
    pass.unreadBytes = size
    unread.add(size, of: pass.feed)
    releaseSlots(of: pass) { $0.kind != .anyConnection }
    admit()
  }

  /// Gives back all that the pass holds, whether it still waits or its exchange is over.
  func end(_ pass: Pass) {
    pass.then = nil
    pass.alarm.take()?.cancel()
    releaseSlots(of: pass)
    if let size = pass.unreadBytes.take() { unread.remove(size, of: pass.feed).forEach(enqueue) }
    admit()
  }

  /// Starts the hold that the pass's reply asked for, and calls `then` once it is stored.
  func hold(_ scope: Hold.Scope, of pass: Pass, for wait: Duration, status: Int, then: @escaping () -> Void) {
    checkClock()
    let now = scheduler.now
    let hold = Hold(until: now + wait, status: status)
    let keys = pass.holdKeys(for: [scope], in: budgets)
    for key in keys { holds.add(hold, under: key, at: now) }
    state.save(keys.map { ($0, hold) }, keepingLater: true, then: then)
  }

  /// If the wall clock has stepped, moves the holds along with it, and stores the step for the next run.
  func checkClock() {
    let step = scheduler.now - scheduler.uptime - bootTime
    guard max(step, .zero - step) >= Self.smallestClockStep else { return }
    bootTime += step
    holds.shift(by: step, at: scheduler.now)
    let shifted = holds.byKey.sorted { $0.key.lexicographicallyPrecedes($1.key) }
    if !shifted.isEmpty { state.save(shifted.map { ($0, $1) }, keepingLater: false) {} }
    if ledger.latestRequest != nil { state.save(clock) }
  }

  var status: JSON {
    .object(JSONObject(budgets.byKey.sorted { $0.key < $1.key }.map { ($0.key, status(of: $0.value, key: $0.key)) }))
  }

  private func status(of budget: Budget, key: String) -> JSON {
    let allowance = lanes.allowances(of: key).last
    let used = allowance.map { ledger.usage(of: $0, at: clock.now).used }
    return [
      "rate": JSON(budget.rate?.description), "quota": JSON(budget.quota?.description), "used": JSON(used),
      "left": JSON(allowance.map { max(0, $0.rate.count - (used ?? 0)) }),
    ]
  }

  // MARK: Waiting

  private func enqueue(_ pass: Pass) {
    guard pass.isWaiting, !applyHold(to: pass) else { return }
    let lane = lanes.lane(plugin: pass.plugin, host: pass.host)
    pass.allowances = lane.allowances
    room.add(pass, to: lane)
  }

  private func enqueue(_ pass: Pass, after wait: Duration) {
    pass.alarm = scheduler.after(wait) { [self] in
      pass.alarm = nil
      enqueue(pass)
      admit()
    }
  }

  /// Returns true if a hold stops the pass. The pass then waits for the hold's end, or has failed.
  private func applyHold(to pass: Pass) -> Bool {
    guard !holds.byKey.isEmpty else { return false }
    checkClock()
    let now = scheduler.now
    guard let hold = holds.longest(of: pass.holdKeys(in: budgets), at: now) else { return false }
    let wait = hold.until - now
    releaseSlots(of: pass)
    if wait > Hold.longestWait { pass.then.take()?(hold.error(host: pass.host)) } else { enqueue(pass, after: wait) }
    return true
  }

  private func releaseSlots(of pass: Pass) {
    for slot in exchange(&pass.slots, with: []) { room.release(slot) }
  }

  private func releaseSlots(of pass: Pass, where isReleased: (Slot) -> Bool) {
    for slot in pass.slots where isReleased(slot) { room.release(slot) }
    pass.slots.removeAll(where: isReleased)
  }

  private func admit() {
    guard !isAdmitting, !isPaused else { return }
    isAdmitting = true
    defer { isAdmitting = false }
    while let pass = room.next() {
      if !pass.isWaiting || unread.setsAside(pass, of: pass.feed) {
        releaseSlots(of: pass)
      } else if applyHold(to: pass) {
        continue
      } else if pass.allowances.isEmpty && !isShared {
        pass.then.take()?(nil)
      } else {
        unreserved.append(pass)
      }
    }
    guard !isReserving, !unreserved.isEmpty else { return }
    isReserving = true
    // Wait for one turn of the scheduler, so that requests made together share a commit.
    scheduler.soon(reserve)
  }

  /// Lets as many passes go on to a reservation as the rate has room for, and looks again when it has more.
  private func updateRoomInRate(of key: String) {
    rateAlarms.removeValue(forKey: key)?.cancel()
    guard let allowance = lanes.allowances(of: key).first(where: { $0.kind == .rate }) else { return }
    let now = clock.now
    let (used, opening) = ledger.usage(of: allowance, at: now)
    room.setLimit(allowance.rate.count - used, of: lanes.rateSlot(of: key))
    guard let opening else { return }
    rateAlarms[key] = scheduler.after(opening - now) { [weak self] in
      self?.updateRoomInRate(of: key)
      self?.admit()
    }
  }

  // MARK: Reserving

  private func reserve() {
    checkClock()
    let passes = unreserved.filter(\.isWaiting)
    unreserved = []
    let claims = passes.map {
      GateState.Claim(allowances: $0.allowances, holdKeys: isShared ? $0.holdKeys(in: budgets) : [])
    }
    state.reserve(claims, after: lastDeparture, by: clock) { [self] result in
      // No other pass may take a slot that is released here until the room in the rates has been updated.
      isAdmitting = true
      switch result {
      case .success(let reservation): answer(passes, by: reservation)
      case .failure(let error):
        for pass in passes {
          releaseSlots(of: pass)
          pass.then.take()?(FetchError(.limit, "cannot count the request against its budget: \(error)"))
        }
      }
      isAdmitting = false
      isReserving = false
      admit()
    }
  }

  private func answer(_ passes: [Pass], by reservation: GateState.Reservation) {
    clock = reservation.clock
    for (key, hold) in reservation.holds { holds.add(hold, under: key, at: scheduler.now) }
    var counted: Set<String> = []
    for (pass, verdict) in zip(passes, reservation.verdicts) where pass.isWaiting && !applyHold(to: pass) {
      if verdict == .granted {
        counted.formUnion(pass.allowances.map(\.name))
        releaseSlots(of: pass) { $0.kind == .rate }
        pass.then.take()?(nil)
      } else {
        releaseSlots(of: pass)
        requeueOrFail(pass, after: verdict)
      }
    }
    guard let stored = reservation.ledger else { return }
    let departure = Ledger.Departure(allowances: counted, reserved: reservation.time, left: clock.now)
    lastDeparture = departure
    ledger = stored
    ledger.note(departure)
    for key in Set(passes.flatMap { $0.allowances.map(\.key) }).sorted() { updateRoomInRate(of: key) }
  }

  private func requeueOrFail(_ pass: Pass, after verdict: Ledger.Verdict?) {
    guard case .refused(let quota, let until) = verdict, quota.kind == .quota else { return enqueue(pass) }
    // Polls that are spaced to fit a quota exactly must not fail because the count is coarse or a timer is early.
    let wait = until - clock.now
    if wait <= min(quota.rate.period / SlidingWindow.slices, Hold.longestWait) { return enqueue(pass, after: wait) }
    let opening = (scheduler.now + wait).iso8601
    pass.then.take()?(
      FetchError(.quota, "the quota of \(quota.rate) for \(quota.key) is spent; it has room again at \(opening)"))
  }
}
