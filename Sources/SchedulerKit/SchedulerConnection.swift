@_exported import PluginKit

/// A scheduler as a Swift program uses it, whether it runs in this process or in another. Any thread may call it.
public protocol SchedulerConnection: Sendable {
  /// Starts an `EmbeddedScheduler`. A `SchedulerClient` only checks that its program answers.
  func start() async throws(SchedulerError)

  /// Finishes every subscription, and frees all that this connection holds. It cannot be started again.
  func stop() async

  /// The records that a query chooses. Each subscriber has its own place in the journal, and a thread of its own.
  func records(_ query: RecordQuery) -> AnyPublisher<Record, SchedulerError>

  /// Sets an input, and returns once the value is stored.
  func set(_ input: String, to value: JSON) async throws(SchedulerError)

  /// Has a feed polled now, within its budget: all of its `forEach` values, or the one in `each`.
  func fetch(_ feed: String, each: JSON?) async throws(SchedulerError)

  /// The socket's reply to `status`, for one feed or for the whole program.
  func status(feed: String?) async throws(SchedulerError) -> JSON

  /// Stores that a consumer has handled every record up to `seq`.
  /// - Parameter consumer: may be nil if this connection has subscribed under only one such name.
  func ack(_ seq: Int, consumer: String?) async throws(SchedulerError)
}

/// Which records a subscriber gets, and where they start. Of `after`, `consumer` and `last`, the first that is set
/// decides the start. With none of them, the records start at the subscription.
public struct RecordQuery: Sendable {
  /// Names or globs. Nil is what a sink without `from` reads, or for a client, all that its socket serves.
  public var from: [String]?
  /// A jq expression that a record must satisfy.
  public var filter: String?
  /// Start after this `seq`.
  public var after: Int?
  /// Start with this many of each stream's newest records.
  public var last: Int?
  /// Start after the last record that was acknowledged under this name.
  public var consumer: String?

  public init(
    from: [String]? = nil, filter: String? = nil, after: Int? = nil, last: Int? = nil, consumer: String? = nil
  ) {
    self.from = from
    self.filter = filter
    self.after = after
    self.last = last
    self.consumer = consumer
  }
}

extension SchedulerConnection {
  /// The records of a feed, stream or input, or of those that match a glob. `RecordQuery` explains the arguments.
  public func records(
    from name: String? = nil, filter: String? = nil, after: Int? = nil, last: Int? = nil, consumer: String? = nil
  ) -> AnyPublisher<Record, SchedulerError> {
    records(RecordQuery(from: name.map { [$0] }, filter: filter, after: after, last: last, consumer: consumer))
  }

  /// The records of several names or globs.
  public func records(
    from names: [String], filter: String? = nil, after: Int? = nil, last: Int? = nil, consumer: String? = nil
  ) -> AnyPublisher<Record, SchedulerError> {
    records(RecordQuery(from: names, filter: filter, after: after, last: last, consumer: consumer))
  }

  /// Sets an input to a text.
  @_disfavoredOverload
  public func set(_ input: String, to text: String) async throws(SchedulerError) {
    try await set(input, to: JSON.string(text))
  }

  /// Sets an input to a whole number.
  @_disfavoredOverload
  public func set(_ input: String, to number: Int) async throws(SchedulerError) {
    try await set(input, to: JSON(number))
  }

  /// Sets an input to a number.
  @_disfavoredOverload
  public func set(_ input: String, to number: Double) async throws(SchedulerError) {
    try await set(input, to: JSON(number))
  }

  /// Sets an input to true or false.
  @_disfavoredOverload
  public func set(_ input: String, to truth: Bool) async throws(SchedulerError) {
    try await set(input, to: JSON.bool(truth))
  }

  /// Has a feed polled now, within its budget.
  public func fetch(_ feed: String) async throws(SchedulerError) { try await fetch(feed, each: .none) }

  /// The socket's reply to `status`, with the keys `head`, `feeds`, `inputs`, `budgets`, `sinks` and others.
  public func status() async throws(SchedulerError) -> JSON { try await status(feed: nil) }

  /// Stores that this connection's one consumer has handled every record up to `seq`.
  public func ack(_ seq: Int) async throws(SchedulerError) { try await ack(seq, consumer: nil) }

  /// Stores that the consumer which got this record has handled it, and all before it.
  public func ack(_ record: Record) async throws(SchedulerError) {
    try await ack(record.seq, consumer: record.consumer)
  }
}
