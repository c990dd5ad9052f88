import Hashing
import Platform
import PluginKit
import Store

/// The gate's rows in the store. Changes run on the writer, and answer on the gate's scheduler.
struct GateState {
  private static let subject = Digest(of: "gate").low
  private static let ledger = Owner(subject: subject, part: 1)
  private static let holds = Owner(subject: subject, part: 2)
  private static let sessions = Owner(subject: subject, part: 3)
  private static let ledgerKey = Bytes("ledger".utf8)

  let store: any Store
  let scheduler: any Scheduler
  let writer: any Scheduler
  let log: Log

  /// What earlier runs left. A reservation reads the ledger again, so a failure here cannot overdraw a quota.
  func load() -> (ledger: Ledger, holds: [Bytes: Hold]) {
    var ledger = Ledger()
    var holds: [Bytes: Hold] = [:]
    do {
      if case let row?? = try store.rows(of: Self.ledger, keys: [Self.ledgerKey]).first {
        ledger = Ledger(bytes: row.value)
      }
      var page = try store.scan(Self.holds, after: nil, limit: 1000)
      while let last = page.last {
        for (key, row) in page { holds[key] = Self.hold(in: row, at: scheduler.now) }
        page = try store.scan(Self.holds, after: last.key, limit: 1000)
      }
    } catch {
      log.warning("cannot read what services asked of earlier runs: \(error)")
    }
    return (ledger, holds)
  }

  // MARK: The ledger

  /// What one request needs from a reservation.
  struct Claim: Sendable {
    let allowances: [Allowance]
    /// The keys of holds that another node may have stored.
    let holdKeys: [Bytes]
  }

  struct Reservation: Sendable {
    /// The clock that was passed in, caught up with the stored ledger.
    var clock: LedgerClock
    /// When the claims were counted, on that clock.
    var time: Instant
    /// One for each claim. Nil where a hold kept the claim from being counted.
    var verdicts: [Ledger.Verdict?] = []
    /// The ledger as it is now stored. Nil if no claim needed it.
    var ledger: Ledger?
    var holds: [Bytes: Hold] = [:]
  }

  /// Counts the claims, in order and in one commit.
  func reserve(
    _ claims: [Claim], after departure: Ledger.Departure?, by clock: LedgerClock,
    then: @escaping (Result<Reservation, StoreError>) -> Void
  ) {
    run(retrying: true, then: then) { [scheduler] store throws(StoreError) in
      var reservation = Reservation(clock: clock, time: clock.now)
      let keys = Array(Set(claims.flatMap(\.holdKeys)))
      for (key, row) in zip(keys, keys.isEmpty ? [] : try store.rows(of: Self.holds, keys: keys)) {
        reservation.holds[key] = Self.hold(in: row, at: scheduler.now)
      }
      let unheld = claims.map { claim in claim.holdKeys.allSatisfy { reservation.holds[$0] == nil } ? claim : nil }
      reservation.verdicts = unheld.map { $0.map { _ in .granted } }
      guard unheld.contains(where: { $0?.allowances.isEmpty == false }) else { return reservation }
      try store.update(Self.ledger, key: Self.ledgerKey) { row in
        var ledger = Ledger(bytes: row?.value ?? [])
        if let departure { ledger.note(departure) }
        reservation.clock.catchUp(with: ledger)
        let now = reservation.clock.now
        reservation.verdicts = unheld.map { $0.map { ledger.reserve($0.allowances, at: now) } }
        ledger.sweep(at: now)
        ledger.wallClockLead = reservation.clock.wallClockLead
        reservation.time = now
        reservation.ledger = ledger
        return Row(ledger.bytes)
      }
      return reservation
    }
  }

  /// Stores how far the wall clock is from the ledger's clock. Each reservation does so too.
  func save(_ clock: LedgerClock) {
    run(retrying: true, then: warnOfFailure("a step of the clock was not stored")) { store throws(StoreError) in
      try store.update(Self.ledger, key: Self.ledgerKey) { row in
        var ledger = Ledger(bytes: row?.value ?? [])
        var clock = clock
        clock.catchUp(with: ledger)
        ledger.wallClockLead = clock.wallClockLead
        return Row(ledger.bytes)
      }
    }
  }

  // MARK: Holds

  /// - Parameter keepingLater: whether a stored hold that ends later stays, as another node's should.
  func save(_ holds: [(key: Bytes, hold: Hold)], keepingLater: Bool, then: @escaping () -> Void) {
    let report = warnOfFailure("a service's Retry-After will not outlast this run", then: then)
    run(retrying: false, then: report) { [scheduler] store throws(StoreError) in
      for (key, hold) in holds {
        try store.update(Self.holds, key: key) { row in
          let latest = hold.later(keepingLater ? Self.hold(in: row, at: scheduler.now) : nil)
          return Row(latest.bytes, expires: latest.until.unixMilliseconds + 1)
        }
      }
    }
  }

  private static func hold(in row: Row?, at now: Instant) -> Hold? {
    row.flatMap { Hold(bytes: $0.value) }.flatMap { $0.isInForce(at: now) ? $0 : nil }
  }

  // MARK: Sessions

  /// Changes a stored session, and answers with what `change` returns.
  func updateSession<Answer: Sendable>(
    under key: Bytes, _ change: @escaping @Sendable (inout StoredSession, _ now: Instant) -> Answer,
    then: @escaping (Result<Answer?, StoreError>) -> Void
  ) {
    run(retrying: true, then: then) { [scheduler] store throws(StoreError) in
      var answer: Answer?
      try store.update(Self.sessions, key: key) { row in
        var stored = StoredSession(bytes: row?.value ?? [])
        answer = change(&stored, scheduler.now)
        return Row(stored.bytes)
      }
      return answer
    }
  }

  static func lendSessions(of store: any Store, to borrower: any Store) throws(StoreError) {
    var page = try store.scan(sessions, after: nil, limit: 1000)
    while let last = page.last {
      for (key, row) in page {
        var copy = StoredSession(bytes: row.value)
        copy.claimedUntil = .distantFuture
        try borrower.update(sessions, key: key) { [copy] _ in Row(copy.bytes) }
      }
      page = try store.scan(sessions, after: last.key, limit: 1000)
    }
  }

  // MARK: Running on the writer

  private func warnOfFailure(_ message: String, then: @escaping () -> Void = {}) -> (Result<Void, StoreError>) -> Void {
    { [log] result in
      if case .failure(let error) = result { log.warning("\(message): \(error)") }
      then()
    }
  }

  /// - Parameter retrying: whether to try again each second for as long as the store is away or full.
  private func run<Value: Sendable>(
    retrying: Bool, then: @escaping (Result<Value, StoreError>) -> Void,
    _ work: @escaping @Sendable (any Store) throws(StoreError) -> Value
  ) {
    let answer = Confined(
      { (result: Result<Value, StoreError>) in
        guard retrying, case .failure(let error) = result, error.kind == .unavailable || error.kind == .full else {
          return then(result)
        }
        log.debug("requests wait for the state: \(error)")
        scheduler.after(.seconds(1)) { run(retrying: true, then: then, work) }
      }, to: scheduler)
    writer.schedule { [store] in
      let result = Result { () throws(StoreError) in try work(store) }
      answer.send { $0(result) }
    }
  }
}
