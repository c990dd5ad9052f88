import Hashing
import Platform

/// A sink that must get every record. It only writes: its cursor, retries and error records are kept for it.
///
/// One thread at a time calls `open`, then `write` for each batch, then `close`. The calls may block. If `open` or
/// `write` throws, the sink is closed, and after a pause it is opened again and given the same records. That goes on
/// for ever, so throw for a fault that may pass, and return a refusal for a record that can never be delivered.
package protocol BlockingSinkPlugin: CallbackSinkPlugin {
  /// Writes the batch, or its first records. The rest comes again in the next call. A batch is never empty.
  func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress
}

/// A `BlockingSinkPlugin` that waits for an answer without blocking a thread.
package protocol CallbackSinkPlugin: AnyObject, SinkDeclaration {
  typealias WriteCompletion = @Sendable (Result<SinkProgress, any Error>) -> Void

  static var placement: SinkPlacement { get }
  /// About how many bytes of records a batch holds. By default it holds one record, so a crash repeats at most one.
  static var batchSize: Int { get }
  /// The longest pause between two tries after a fault. 30 seconds by default.
  static var longestBackoff: Duration { get }
  /// The least time between the end of one write and the start of the next. None by default.
  static var shortestInterval: Duration { get }
  /// Whether it sends messages over a connection of its own. A replay then leaves it out. False by default.
  static var bypassesGate: Bool { get }

  init(options: Options, context: SinkContext)

  /// Gets ready to write. A sink that delivers exactly once returns how far it had really come before a crash.
  func open(at position: StoredPosition) throws -> SinkProgress

  /// Starts to write the batch, and calls `done` on any thread. Only the first call of `done` counts.
  /// - Returns: what cuts the write short at a stop, after which `done` must be called soon.
  func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) throws -> (any Cancellable)?

  func close()

  /// What the receiver knows the record by, if a later record with the same key replaces it there. Nil by default.
  /// An undeliverable record is dropped once its key has a newer one, so that it is never resent over that.
  func replacementKey(of record: SinkRecord) -> Digest?
}

extension CallbackSinkPlugin {
  package static var batchSize: Int { 1 }
  package static var longestBackoff: Duration { .seconds(30) }
  package static var shortestInterval: Duration { .zero }
  package static var bypassesGate: Bool { false }
  package func open(at position: StoredPosition) throws -> SinkProgress { SinkProgress() }
  package func close() {}
  package func replacementKey(of record: SinkRecord) -> Digest? { nil }
}

extension BlockingSinkPlugin {
  package func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) throws -> (any Cancellable)?
  {
    done(.success(try write(batch)))
    return nil
  }
}

/// Which nodes of a cluster run a sink.
package enum SinkPlacement: Sendable {
  /// One node delivers for all, as suits a receiver that all can reach.
  case oneNode
  /// Every node writes every record, as suits a local file.
  case everyNode
}

/// How far a sink has come.
package struct SinkProgress: Sendable {
  /// The `seq` of the last record that is written; nil if none is.
  package var writtenThrough: Int?
  /// Why the batch's next record after those cannot be delivered.
  package var refusal: SinkRefusal?
  /// Bytes to store together with the cursor, before the next write. `open` gets them back.
  package var checkpoint: Bytes?
  /// Whether the cursor is stored before the next write. If not, a crash may repeat the last two seconds of records.
  package var storesCursor = true

  package init(writtenThrough: Int? = nil, refusal: SinkRefusal? = nil, checkpoint: Bytes? = nil) {
    self.writtenThrough = writtenThrough
    self.refusal = refusal
    self.checkpoint = checkpoint
  }

  package static func written(through record: SinkRecord) -> SinkProgress { SinkProgress(writtenThrough: record.seq) }

  /// The first record of the batch is refused.
  package static func refused(_ error: FetchError, mayPass: Bool = false) -> SinkProgress {
    SinkProgress(refusal: SinkRefusal(error, mayPass: mayPass))
  }
}

/// What is stored about a sink's writes.
package struct StoredPosition {
  /// The last `SinkProgress.checkpoint`; empty if there has been none.
  package let checkpoint: Bytes
  /// Changes whenever `resend` moves the cursor back. What was written under another value is to be written again.
  package let rewindID: Int
  /// Reads the batch after the stored cursor, which a crash may have left partly or wholly written.
  package let unconfirmedRecords: () throws -> [SinkRecord]
  /// Reads the journal's record with a `seq`, if it is there. It may be kept and called until `close`.
  package let record: (_ seq: Int) throws -> SinkRecord?

  package init(
    checkpoint: Bytes, rewindID: Int, unconfirmedRecords: @escaping () throws -> [SinkRecord],
    record: @escaping (Int) throws -> SinkRecord?
  ) {
    self.checkpoint = checkpoint
    self.rewindID = rewindID
    self.unconfirmedRecords = unconfirmedRecords
    self.record = record
  }
}

/// Thrown by a sink whose reader has gone for good, as in `scheduler run | head`. The program then ends quietly.
package struct OutputClosed: Error {
  package init() {}
}
