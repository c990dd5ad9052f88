/// The logic of an operator with state. It only decides: its caller provides the memory and the clock.
///
/// The library's operators keep a machine's state in memory. A configuration's streams keep it in the store.
package protocol Machine<Input, Output> {
  associatedtype Input
  associatedtype Held
  associatedtype Output

  /// Whether it keeps no count, and its cells and queues are empty whenever it has no wait. A store can then lay them
  /// out more cheaply.
  static var holdsValuesOnlyWhileWaiting: Bool { get }

  /// Takes a value from the upstream numbered `port`, and returns the values to emit.
  func receive(_ input: Input, port: Int, at now: Instant, _ memory: some Memory<Held>) -> [Output]

  /// When a wait that began at `start` ends. A later start never gives an earlier end.
  func deadline(since start: Instant) -> Instant?

  /// Ends the wait, and returns the values to emit.
  func wake(at now: Instant, _ memory: some Memory<Held>) -> [Output]
}

extension Machine {
  package static var holdsValuesOnlyWhileWaiting: Bool { false }
  package func deadline(since start: Instant) -> Instant? { nil }
  package func wake(at now: Instant, _ memory: some Memory<Held>) -> [Output] { [] }
}

/// All that a machine remembers: a counter, a wait, and for each port a cell and a queue.
package protocol Memory<Held>: AnyObject {
  associatedtype Held

  var count: Int { get set }
  /// When the current wait began. Its end is not stored, so an edited duration applies to what is already waiting.
  var waitingSince: Instant? { get set }

  subscript(cell port: Int) -> Held? { get set }

  func length(ofQueue port: Int) -> Int
  func first(inQueue port: Int) -> Held?
  func append(_ value: Held, toQueue port: Int)
  func removeFirst(fromQueue port: Int)
  /// Empties a queue, and returns its values in order.
  func popAll(fromQueue port: Int) -> [Held]
}

extension Memory {
  /// The most values that a machine takes from a queue in one call, so that a long queue is never in memory whole.
  static var batchSize: Int { 128 }

  func takeCell(_ port: Int) -> Held? {
    guard let value = self[cell: port] else { return nil }
    self[cell: port] = nil
    return value
  }

  func popFirst(fromQueue port: Int) -> Held? {
    guard length(ofQueue: port) > 0 else { return nil }
    defer { removeFirst(fromQueue: port) }
    return first(inQueue: port)
  }

  /// The values of these cells, or nil if any is empty.
  func cells(_ ports: Range<Int>) -> [Held]? {
    var values: [Held] = []
    for port in ports {
      guard let value = self[cell: port] else { return nil }
      values.append(value)
    }
    return values
  }
}
