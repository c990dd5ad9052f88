import Platform
import PluginKit
import Store

/// Every request passes the gate. It applies credentials, guards, budgets and holds, and follows redirects and retries.
///
/// It lives on one scheduler, and calls back there.
package final class Gate {
  let transport: any HTTPTransport
  let scheduler: any Scheduler
  let log: Log
  let admission: Admission
  /// Nil in a replay.
  let sessions: SessionKeeper?
  let isReplay: Bool
  private(set) var limits = Limits()

  /// `limits.connections`, lowered to fit the limit on open files.
  package private(set) var connectionLimit = 0
  /// Gives numbers in `0..<1`, for the jitter of retries.
  package var random: () -> Double = { .random(in: 0..<1) }

  /// - Parameters:
  ///   - writer: runs the calls to the store, which wait for the disk.
  ///   - isShared: whether other nodes use the store, whose holds and sign-ins must then be looked for.
  ///   - isReplay: turns budgets and signing in off.
  package init(
    transport: any HTTPTransport, store: any Store, scheduler: any Scheduler, writer: any Scheduler, log: Log,
    isShared: Bool, isReplay: Bool
  ) {
    self.transport = transport
    self.scheduler = scheduler
    self.log = log
    self.isReplay = isReplay
    let state = GateState(store: store, scheduler: scheduler, writer: writer, log: log)
    admission = Admission(state: state, scheduler: scheduler, isShared: isShared)
    sessions = isReplay ? nil : SessionKeeper(state: state, isShared: isShared)
    connectionLimit = Self.connections(fitting: limits)
    admission.configure(budgets: Budgets(), connections: connectionLimit)
  }

  /// Copies the stored sessions to a state that will be thrown away. A gate on that one uses them, but spends no
  /// rotating refresh token, since its successor would be lost.
  package static func lendSessions(of store: any Store, to borrower: any Store) throws(StoreError) {
    try GateState.lendSessions(of: store, to: borrower)
  }

  /// Requests that wait keep their order, and what has been used of a budget stays used.
  package func configure(budgets: Budgets, limits: Limits) {
    let fitting = Self.connections(fitting: limits)
    if fitting < limits.connections {
      log.info("limits.connections is lowered from \(limits.connections) to \(fitting) to fit the limit on open files")
    }
    self.limits = limits
    connectionLimit = fitting
    admission.configure(budgets: isReplay ? Budgets() : budgets, connections: fitting)
  }

  /// Calls `then` once with the last reply, whatever its status, or with why there is none. It does so neither
  /// inside this call nor after cancelling. Releasing the result does not cancel.
  @discardableResult
  package func send(
    _ request: HTTPRequest, policy: RequestPolicy, then: @escaping (Result<HTTPReply, FetchError>) -> Void
  ) -> any Cancellable {
    scheduler.assertIsCurrent()
    let pending = PendingRequest(gate: self, then: then)
    pending.start(request, policy: policy)
    return pending
  }

  /// The same, for a request that a poll has prepared.
  ///
  /// - Parameter largeReplySize: a reply of this size or more counts as unread until the caller cancels the request,
  ///   which it must then do. An unread reply keeps one of `limits.connections`, which bounds such replies in all.
  package func send(
    _ request: PreparedRequest, keepingConnectionFrom largeReplySize: Int,
    then: @escaping (Result<HTTPReply, FetchError>) -> Void
  ) -> any Cancellable {
    scheduler.assertIsCurrent()
    let pending = PendingRequest(gate: self, largeReplySize: largeReplySize, then: then)
    pending.start(request)
    return pending
  }

  /// Stores a step of the wall clock, if there was one, so that the next run neither frees a quota nor misjudges a
  /// hold. The waits of this run are right without it.
  package func checkClock() { admission.checkClock() }

  /// While this is set, no request is sent. Those already sent go on.
  package var isPaused: Bool {
    get { admission.isPaused }
    set { admission.isPaused = newValue }
  }

  /// By budget: `rate`, `quota`, and how much is `used` and `left` of the quota, or else of the rate.
  package var status: JSON { admission.status }

  private static func connections(fitting limits: Limits) -> Int {
    max(1, min(limits.connections, OpenFiles.connections(within: OpenFiles.raiseLimit())))
  }
}
