import Platform

/// The journal and the state, as bytes. Any thread may call it; every call blocks until it is done.
///
/// Times are milliseconds since 1970 and always come from the caller, so a store has no clock.
package protocol Store: AnyObject, Sendable {
  /// The committed row under each key, in the keys' order. Rows that have expired but not been swept are included.
  func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?]

  /// Up to `limit` committed rows of an owner whose keys follow `key` (all, for nil), in byte order.
  func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)]

  /// Stores all of the batch or none of it, and syncs. Its entries get the next `seq`s, in order.
  func commit(_ batch: Batch) throws(StoreError)

  /// Roughly how many bytes of rows and entries this instance has committed. Reading it never blocks.
  var bytesCommitted: Int { get }

  /// Replaces one row by what `change` makes of it (nil removes it), atomically among threads and nodes, and syncs.
  func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError)

  /// The newest `seq` ever committed; 0 at first. Trimming never lowers it.
  func head() throws(StoreError) -> Int

  /// The kept entries after a `seq`, in order, up to about `maxBytes`. `streams` narrows them; nil is all.
  func read(after seq: Int, streams: Set<String>?, maxBytes: Int) throws(StoreError) -> JournalSlice

  /// The newest `count` kept entries of each of these streams, up to `seq`, in the order of their `seq`s.
  func last(_ count: Int, of streams: Set<String>, through seq: Int) throws(StoreError) -> [JournalEntry]

  /// The `seq` up to which entries may have been trimmed; everything after it is kept.
  func trimmedThrough() throws(StoreError) -> Int

  /// Drops the oldest entries while they were committed before `time` or the store is larger than `maxBytes`,
  /// but none after `floor` and never a stream's newest. Also sweeps rows that expired by `now`.
  /// Entries are dropped a chunk at a time, so a few that were committed together with one after `floor` may stay.
  /// - Returns: the bytes that the store takes afterwards.
  @discardableResult
  func trim(before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError) -> Int

  /// Calls `headMoved`, on any thread, after each commit that added entries, until the result is released.
  func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable

  /// Releases the store, and the lock that keeps a second `run` out.
  func close()
}

/// Identifies one table of rows. Both numbers are hashes that the caller makes.
package struct Owner: QuicklyHashable, Sendable {
  /// A feed, stream, input, sink or budget.
  package let subject: UInt64
  /// One table of that subject: the seen ids of a `forEach` value, a step's queue.
  package let part: UInt64

  package init(subject: UInt64, part: UInt64) {
    self.subject = subject
    self.part = part
  }

  package func hash(seed: UInt64) -> UInt64 { Self.mix(part, seed: Self.mix(subject, seed: seed)) }
}

package struct Row: Equatable, Sendable {
  package var value: Bytes
  /// When the row may be swept; nil keeps it.
  package var expires: Int?

  package init(_ value: Bytes, expires: Int? = nil) {
    self.value = value
    self.expires = expires
  }
}

/// What one transaction holds. Subjects and owners are cleared first, then the rows are written.
package struct Batch: Sendable {
  package var time: Int
  package var clearedSubjects: Set<UInt64> = []
  package var clearedOwners: Set<Owner> = []
  package var rows: [Owner: RowChanges] = [:]
  package var entries = NewEntries()
  /// The commit fails with `fenced` unless all of these are still held.
  package var leases: [Lease] = []

  package init(time: Int) { self.time = time }
}

/// A node's right to write for one bucket of work. The epoch rises whenever the bucket changes hands.
package struct Lease: Hashable, Sendable {
  package let bucket: Int
  package let epoch: Int

  package init(bucket: Int, epoch: Int) {
    self.bucket = bucket
    self.epoch = epoch
  }
}

package struct JournalEntry: Equatable, Sendable {
  package let seq: Int
  package let stream: String
  /// The time of its batch.
  package let time: Int
  /// The record's JSON from `"feed":` to its closing brace; a reader puts `seq` and `stream` before it.
  package let body: ArraySlice<UInt8>

  package init(seq: Int, stream: String, time: Int, body: ArraySlice<UInt8>) {
    self.seq = seq
    self.stream = stream
    self.time = time
    self.body = body
  }
}

package struct JournalSlice: Sendable {
  package var entries: [JournalEntry]
  /// Every entry up to this `seq` has been looked at; the next read goes on after it.
  package var through: Int
  /// `trimmedThrough` as of this read. If it is above the `seq` asked for, the reader has missed entries.
  package var trimmedThrough: Int

  package init(entries: [JournalEntry], through: Int, trimmedThrough: Int) {
    self.entries = entries
    self.through = through
    self.trimmedThrough = trimmedThrough
  }
}

package struct StoreError: Error, Equatable, CustomStringConvertible {
  package enum Kind: Sendable {
    /// Another `run` has the folder.
    case inUse
    case damaged
    case newerFormat
    case full
    /// A fault that may pass: the database is away, or the disk failed a call.
    case unavailable
    /// A lease of the batch has been lost.
    case fenced
    /// The store's URL cannot be read, so trying again is of no use.
    case badURL
  }

  package let kind: Kind
  /// What happened, where, and what to do about it.
  package let description: String

  package init(_ kind: Kind, _ description: String) {
    self.kind = kind
    self.description = description
  }
}
