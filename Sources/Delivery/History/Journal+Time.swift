import Configuration
import Control
import Platform
import Store

extension Instant {
  /// Reads the `since` of a request: a duration back from `now`, or a date or time.
  package init(since text: String, now: Instant) throws(Refusal) {
    guard let time = (try? Quantities.duration(text)).map({ now - $0 }) ?? Instant(parsing: text) else {
      throw .badRequest("since takes a duration such as 2d, or a time such as 2026-03-01T12:00Z, not \(text.quoted)")
    }
    self = time
  }
}

extension Store {
  /// The `seq` after which the entries that were stored at or after `time` begin. It is found by bisection.
  package func seq(before time: Instant) throws(StoreError) -> Int {
    var low = 0
    var high = try head()
    while low < high {
      let middle = low + (high - low) / 2
      if let next = try read(after: middle, streams: nil, maxBytes: 1).entries.first, next.time < time.unixMilliseconds
      {
        low = Swift.min(next.seq, high)
      } else {
        high = middle
      }
    }
    return low
  }
}
