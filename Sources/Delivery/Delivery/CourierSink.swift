import Records
import Store

/// What became of a record that a courier took.
enum Delivery {
  case delivered
  /// Trying again would not help.
  case refused(FetchError)
}

/// Takes one record somewhere. It throws for a fault that may pass.
protocol Courier {
  func deliver(_ entry: JournalEntry) throws -> Delivery
}

/// A sink that delivers one record at a time and stores its cursor after each, so a crash repeats at most one.
final class CourierSink: WritingSink {
  private let courier: any Courier
  private let cursor: Cursor
  private let reject: Rejection

  init(_ courier: any Courier, cursor: Cursor, reject: @escaping Rejection) {
    (self.courier, self.cursor, self.reject) = (courier, cursor, reject)
  }

  func step(at now: Instant) throws -> Bool {
    let slice = try cursor.read(maxBytes: 1)
    guard let entry = slice.entries.first else {
      cursor.advance(to: slice.through)
      return false
    }
    cursor.advance(to: entry.seq - 1)
    if case .refused(let error) = try courier.deliver(entry) { try reject(entry, error) }
    // It moves first, so that a store that is away causes no second delivery.
    cursor.advance(to: entry.seq)
    try cursor.save(at: now)
    return true
  }
}
