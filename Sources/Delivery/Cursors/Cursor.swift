import Configuration
import Platform
import Store

/// A sink's place in the journal. It moves in memory, and `save` stores it. Any thread may call it.
final class Cursor: Sendable {
  /// Which nodes use a cursor.
  enum Scope: Equatable {
    /// The one `run` of a state folder.
    case singleMachine
    /// One of several nodes.
    case node(String)
    /// Whichever node holds the sink's claim.
    case claimHolder
  }

  /// The content of a cursor's row.
  struct Stored: Equatable {
    var seq: Int
    /// Milliseconds since 1970. It tells a node that is slow from one that is gone.
    var savedAt: Int
    /// The sink's own bytes. For a file, they say how long it was at `seq`.
    var checkpoint = Bytes()
  }

  private struct State {
    var seq: Int
    var checkpoint: Bytes
    var stored: Stored
    var rewindID = 0
  }

  /// How long a node's cursor is kept for it to come back.
  static let lifeOnNodes = Duration.seconds(30 * 86_400)
  private static let renewalInterval = Duration.seconds(60)

  let scope: Scope
  /// The sink's stored name.
  let sink: String
  private let store: any Store
  private let owner: Owner
  private let state: Locked<State>

  /// Takes up the stored cursor, or stores a new one at the head.
  init(sink: String, scope: Scope = .singleMachine, store: any Store, now: Instant) throws(StoreError) {
    self.sink = sink
    self.store = store
    self.scope = scope
    owner = SinkRows.cursors.owner(sink)
    var stored = Stored(seq: try store.head(), savedAt: now.unixMilliseconds)
    try store.update(owner, key: scope.key) { row in
      if let earlier = row.flatMap(Stored.init) {
        stored.seq = earlier.seq
        stored.checkpoint = earlier.checkpoint
      }
      return scope == .singleMachine ? row ?? scope.row(stored) : scope.row(stored)
    }
    state = Locked(State(seq: stored.seq, checkpoint: stored.checkpoint, stored: stored))
  }

  /// Every entry up to this one has been dealt with.
  var seq: Int { state.current.seq }
  var checkpoint: Bytes { state.current.checkpoint }
  /// The id of the last order of `resend` that has moved it back; 0 if none has.
  var rewindID: Int { state.current.rewindID }
  var isSaved: Bool { state.withLock { $0.seq == $0.stored.seq && $0.checkpoint == $0.stored.checkpoint } }

  /// The journal may be trimmed up to here. Records that a stored checkpoint does not cover yet are kept, because
  /// the sink needs them after a crash.
  var trimmableThrough: Int { state.withLock { $0.checkpoint == $0.stored.checkpoint ? $0.seq : $0.stored.seq } }

  func advance(to seq: Int?, checkpoint: Bytes? = nil) {
    state.withLock { state in
      state.seq = max(state.seq, seq ?? 0)
      state.checkpoint = checkpoint ?? state.checkpoint
    }
  }

  /// The cursor's row as it is now. Another node, or the sink's predecessor before a reload, may have moved it.
  func readStored() throws(StoreError) -> Stored? {
    try store.rows(of: owner, keys: [scope.key]).first?.flatMap(Stored.init)
  }

  /// Moves to the stored cursor, unless that is behind.
  func catchUp() throws(StoreError) {
    guard let stored = try readStored() else { return }
    state.withLock { state in
      guard stored.seq >= state.seq else { return }
      state = State(seq: stored.seq, checkpoint: stored.checkpoint, stored: stored, rewindID: state.rewindID)
    }
  }

  /// Moves to the stored cursor, even backwards, if another worker has rewound it.
  func followRewind() throws(StoreError) {
    let id = try orders.lastRewindID()
    guard id != rewindID, let stored = try readStored() else { return }
    state.withLock { $0 = State(seq: stored.seq, checkpoint: stored.checkpoint, stored: stored, rewindID: id) }
  }

  /// Moves back, and stores that together with the order's id, so that each order is carried out once.
  func rewind(as order: Rewind, at now: Instant) throws(StoreError) {
    let stored = Stored(seq: min(seq, order.after), savedAt: now.unixMilliseconds, checkpoint: checkpoint)
    var batch = Batch(time: now.unixMilliseconds)
    batch.rows[owner] = [scope.key: scope.row(stored)]
    orders.markCarriedOut(order, in: &batch)
    try store.commit(batch)
    state.withLock { $0 = State(seq: stored.seq, checkpoint: stored.checkpoint, stored: stored, rewindID: order.id) }
  }

  var orders: OrderRows { OrderRows(sink: sink, cursorKey: scope.key, store: store) }
  var undeliverable: UndeliverableRows { UndeliverableRows(sink: sink, cursorKey: scope.key, store: store) }

  func save(at now: Instant) throws(StoreError) {
    let current = state.current
    let stored = Stored(seq: current.seq, savedAt: now.unixMilliseconds, checkpoint: current.checkpoint)
    // A node that was frozen must not move the cursor back.
    try store.update(owner, key: scope.key) {
      ($0.flatMap(Stored.init)?.seq ?? 0) > stored.seq ? $0 : scope.row(stored)
    }
    state.withLock { $0.stored = stored }
  }

  /// Shows other nodes that this one is alive, though its sink may be idle, broken or stuck. The cursor does not move.
  func renew(at now: Instant) throws(StoreError) {
    // Other nodes compare the time with their wall clocks, so a step of the clock in either direction renews it too.
    let age = now - Instant(unixMilliseconds: state.current.stored.savedAt)
    guard age < .zero || age >= Self.renewalInterval else { return }
    try store.update(owner, key: scope.key) { row in
      var stored = row.flatMap(Stored.init) ?? state.current.stored
      stored.savedAt = now.unixMilliseconds
      return scope.row(stored)
    }
    state.withLock { $0.stored.savedAt = now.unixMilliseconds }
  }

  /// The value that another of the sink's tables holds under this cursor's key.
  func value(in table: SinkRows) throws(StoreError) -> Bytes? {
    try store.rows(of: table.owner(sink), keys: [scope.key]).first??.value
  }

  func setValue(_ value: Bytes?, in table: SinkRows, at now: Instant) throws(StoreError) {
    let row = value.map { Row($0, expires: scope.expiry(after: now.unixMilliseconds)) }
    try store.update(table.owner(sink), key: scope.key) { _ in row }
  }
}

extension Cursor.Scope {
  /// - Parameter node: this node's name, where several share the store.
  init(of sink: SinkDefinition, node: String?) {
    switch (node, sink.writerType?.placement, sink.plugin?.destination) {
    case (nil, _, _): self = .singleMachine
    case (_, .oneNode, _): self = .claimHolder
    // Several nodes may run on one host, under one name, each with a file of its own.
    case (let node?, .everyNode, .path(let path)): self = .node(node + ":" + path)
    case (let node?, _, _): self = .node(node)
    }
  }

  var key: Bytes { if case .node(let name) = self { Bytes(name.utf8) } else { [] } }

  func row(_ cursor: Cursor.Stored) -> Row {
    var bytes = Bytes()
    bytes.append(number: cursor.seq)
    bytes.append(number: cursor.savedAt)
    return Row(bytes + cursor.checkpoint, expires: expiry(after: cursor.savedAt))
  }

  fileprivate func expiry(after time: Int) -> Int? {
    self == .singleMachine ? nil : time + Cursor.lifeOnNodes.inMilliseconds
  }
}

extension Cursor.Stored {
  init?(_ row: Row) {
    var reader = ByteReader(row.value)
    guard let seq = reader.number(), let savedAt = reader.number() else { return nil }
    self.init(seq: seq, savedAt: savedAt, checkpoint: Bytes(reader.rest))
  }
}
