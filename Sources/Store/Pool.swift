import Platform

/// Connections that threads borrow, one at a time each, in the order in which they asked.
///
/// The order matters: under a plain mutex, a trim that takes step after step would keep a commit waiting to its end.
package final class Pool<Connection: AnyObject>: Sendable {
  private struct State: @unchecked Sendable {
    var idle: [Connection] = []
    var lent = 0
    var asked = 0
    var served = 0
    var isClosed = false
  }

  private let state: Locked<State>
  private let size: Int
  private let connect: @Sendable () throws(StoreError) -> Connection

  package init(size: Int, first: Connection? = nil, connect: @escaping @Sendable () throws(StoreError) -> Connection) {
    state = Locked(State(idle: first.map { [$0] } ?? []))
    self.size = size
    self.connect = connect
  }

  package func borrow<Result>(_ body: (Connection) throws(StoreError) -> Result) throws(StoreError) -> Result {
    var (connection, isClosed) = awaitTurn()
    defer {
      state.withLock { state in
        if let idle = connection.take() { state.idle.append(idle) }
        state.lent -= 1
      }
    }
    guard !isClosed else { throw StoreError(.unavailable, "the state has been closed") }
    if let connection { return try body(connection) }
    let fresh = try connect()
    connection = fresh
    return try body(fresh)
  }

  /// Refuses new borrowers, waits for those under way, and releases the connections.
  package func close() {
    state.withLock { $0.isClosed = true }
    state.wait { $0.lent == 0 ? $0.idle.removeAll() : nil }
  }

  private func awaitTurn() -> (Connection?, isClosed: Bool) {
    var ticket: Int?
    var othersWait = false
    let turn = state.wait { state -> (Connection?, Bool)? in
      if ticket == nil {
        ticket = state.asked
        state.asked += 1
      }
      guard state.served == ticket, state.lent < size else { return nil }
      state.served += 1
      state.lent += 1
      othersWait = state.asked > state.served && state.lent < size
      return (state.idle.popLast(), state.isClosed)
    }
    if othersWait { state.withLock { _ in } }
    return turn ?? (nil, true)
  }
}
