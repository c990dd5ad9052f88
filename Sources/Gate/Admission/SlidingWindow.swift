import Platform
import PluginKit

/// The requests that were sent within the last period, counted in slices so that its size is bounded.
///
/// A slice leaves the window with its latest request, so the count may be high for a moment but is never low.
struct SlidingWindow: Equatable, Sendable {
  static let slices = 500

  private struct Slice: Equatable {
    var first: Instant
    var last: Instant
    var count: Int
  }

  var period: Duration
  private(set) var used = 0
  private var slices: [Slice] = []

  init(period: Duration) { self.period = period }

  /// When `used` next falls.
  var nextOpening: Instant? { slices.first.map { $0.last + period } }

  var latestRequest: Instant? { slices.last?.last }

  /// Forgets the requests that have left the window.
  mutating func advance(to now: Instant) {
    let gone = slices.prefix { $0.last + period <= now }.count
    for slice in slices[..<gone] { used -= slice.count }
    slices.removeFirst(gone)
  }

  mutating func count(at now: Instant) {
    used += 1
    if let open = slices.indices.last, now - slices[open].first < period / Self.slices {
      slices[open].count += 1
      slices[open].last = max(slices[open].last, now)
    } else {
      slices.append(Slice(first: now, last: now, count: 1))
    }
  }

  /// Notes that the requests counted at one time were really sent at a later one.
  mutating func postpone(from counted: Instant, to left: Instant) {
    guard let place = slices.lastIndex(where: { $0.first <= counted }) else { return }
    slices[place].last = max(slices[place].last, left)
  }

  func write(to bytes: inout Bytes) {
    bytes.append(number: period.inMicroseconds)
    bytes.append(number: slices.count)
    var previous = 0
    for slice in slices {
      bytes.append(number: slice.first.unixMicroseconds &- previous)
      bytes.append(number: slice.last.unixMicroseconds &- slice.first.unixMicroseconds)
      bytes.append(number: slice.count)
      previous = slice.first.unixMicroseconds
    }
  }

  init?(from reader: inout ByteReader) {
    guard let period = reader.number(), let count = reader.number(), count >= 0 else { return nil }
    self.period = .microseconds(period)
    var first = 0
    for _ in 0..<count {
      guard let gap = reader.number(), let length = reader.number(), let count = reader.number(),
        (0...Int(Int32.max)).contains(count)
      else { return nil }
      first &+= gap
      used += count
      slices.append(
        Slice(first: Instant(unixMicroseconds: first), last: Instant(unixMicroseconds: first &+ length), count: count))
    }
  }
}
