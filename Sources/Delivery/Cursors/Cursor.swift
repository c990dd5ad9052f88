import Configuration
import Platform
import Records
import Store

/// A sink's place in the journal. It moves in memory, and is stored when the sink says so.
final class Cursor: Sendable {
  /// Who a cursor belongs to.
  enum Keeper: Equatable {
    /// The one `run` of a state folder.
    case alone
    /// One of several nodes.
    case node(String)
    /// Whichever node holds the sink's claim.
    case anyNode
  }

  /// What is stored.
  struct Mark: Equatable {
    var seq: Int
    /// Milliseconds since 1970; it tells a node that is slow from one that is gone.
    var savedAt: Int
    /// The sink's own: for a file, where it stood at `seq`.
    var note = Bytes()
  }

  private struct State {
    var seq: Int
    var saved: Mark
    var names: Set<String>
  }

  /// How long a node's cursor waits for it to come back.
  static let lifeOnNodes = Duration.seconds(30 * 86_400)
  /// Moving over entries that need no write is stored this seldom.
  private static let savingPause = Duration.seconds(2)
  private static let renewalPause = Duration.seconds(60)

  private let store: any Store
  private let owner: Owner
  private let keeper: Keeper
  private let state: Locked<State>
  private let onGap: @Sendable (ClosedRange<Int>) -> Void

  /// Takes up the stored cursor, or stores a new one at the head.
  init(
    sink: String, names: [String], keeper: Keeper = .alone, store: any Store, now: Instant,
    onGap: @escaping @Sendable (ClosedRange<Int>) -> Void = { _ in }
  ) throws(StoreError) {
    (self.store, self.keeper, self.onGap, owner) = (store, keeper, onGap, SinkRows.cursors.owner(sink))
    var mark = Mark(seq: try store.head(), savedAt: now.unixMilliseconds)
    try store.update(owner, key: keeper.key) { row in
      if let stored = row.flatMap(Mark.init) { (mark.seq, mark.note) = (stored.seq, stored.note) }
      return keeper == .alone ? row ?? keeper.row(mark) : keeper.row(mark)
    }
    state = Locked(State(seq: mark.seq, saved: mark, names: Set(names)))
  }

  /// Every entry up to this one has been dealt with.
  var seq: Int { state.current.seq }
  var note: Bytes { state.current.saved.note }

  func follow(_ names: [String]) { state.withLock { $0.names = Set(names) } }

  /// The next entries of the names that the sink reads.
  func read(maxBytes: Int) throws(StoreError) -> JournalSlice {
    let now = state.current
    let slice = try store.read(after: now.seq, streams: now.names, maxBytes: maxBytes)
    // On one machine, trimming follows the cursor in memory, so what it dropped had been dealt with.
    if keeper != .alone, slice.trimmedThrough > now.seq { onGap(now.seq + 1...slice.trimmedThrough) }
    return slice
  }

  func advance(to seq: Int) { state.withLock { $0.seq = max($0.seq, seq) } }

  /// Moves to where another node has brought the cursor.
  func catchUp() throws(StoreError) {
    guard let row = try store.rows(of: owner, keys: [keeper.key]).first ?? nil, let mark = Mark(row) else { return }
    state.withLock { if mark.seq > $0.seq { ($0.seq, $0.saved) = (mark.seq, mark) } }
  }

  /// Moves and stores the cursor; if it cannot be stored, it has not moved.
  func save(through seq: Int? = nil, note: Bytes? = nil, at now: Instant) throws(StoreError) {
    let mark = Mark(seq: seq ?? self.seq, savedAt: now.unixMilliseconds, note: note ?? self.note)
    // A node that was frozen must not move the cursor back.
    try store.update(owner, key: keeper.key) { ($0.flatMap(Mark.init)?.seq ?? 0) > mark.seq ? $0 : keeper.row(mark) }
    state.withLock { ($0.seq, $0.saved) = (max($0.seq, mark.seq), mark) }
  }

  var isSaved: Bool { state.withLock { $0.seq == $0.saved.seq } }

  /// How long until the cursor should be stored; nil if there is no need.
  func timeUntilSave(at now: Instant) -> Duration? {
    isSaved ? nil : timeLeft(of: Self.savingPause, at: now)
  }

  /// Shows other nodes that this one is alive, though its sink may be idle, broken or stuck. The cursor does not move.
  func renew(at now: Instant) throws(StoreError) {
    guard timeLeft(of: Self.renewalPause, at: now) == .zero else { return }
    try store.update(owner, key: keeper.key) { row in
      var mark = row.flatMap(Mark.init) ?? state.current.saved
      mark.savedAt = now.unixMilliseconds
      return keeper.row(mark)
    }
    state.withLock { $0.saved.savedAt = now.unixMilliseconds }
  }

  private func timeLeft(of pause: Duration, at now: Instant) -> Duration {
    let age = now - Instant(unixMilliseconds: state.current.saved.savedAt)
    return age < .zero ? .zero : max(pause - age, .zero)
  }
}

extension Cursor.Keeper {
  /// - Parameter node: this node's name, where several share the store.
  init(of sink: SinkDefinition, node: String?) {
    switch (node, sink.kind) {
    case (nil, _): self = .alone
    case (_, .webhook), (_, .exec): self = .anyNode
    // Several nodes may run on one host, under one name, each with a file of its own.
    case (let node?, .file(let path, _, _)): self = .node(node + ":" + path)
    case (let node?, _): self = .node(node)
    }
  }

  var key: Bytes { if case .node(let name) = self { Bytes(name.utf8) } else { [] } }

  func row(_ mark: Cursor.Mark) -> Row {
    var bytes = Bytes()
    bytes.append(number: mark.seq)
    bytes.append(number: mark.savedAt)
    return Row(bytes + mark.note, expires: self == .alone ? nil : mark.savedAt + Cursor.lifeOnNodes.inMilliseconds)
  }
}

extension Cursor.Mark {
  init?(_ row: Row) {
    var reader = ByteReader(row.value)
    guard let seq = reader.number(), let savedAt = reader.number() else { return nil }
    self.init(seq: seq, savedAt: savedAt, note: Bytes(reader.rest))
  }
}
