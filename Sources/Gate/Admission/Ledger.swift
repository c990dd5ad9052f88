import Platform
import PluginKit

/// One rate or quota that a request counts against.
struct Allowance: Equatable, Sendable {
  enum Kind: String { case rate, quota }

  let kind: Kind
  /// The budget's key.
  let key: String
  let rate: Rate

  var name: String { "\(kind.rawValue) \(key)" }
}

/// What has been used of every rate and quota.
///
/// It is stored as one row, so that a request is counted against all of its budgets or none, on any node.
struct Ledger: Equatable, Sendable {
  enum Verdict: Equatable {
    case granted
    case refused(by: Allowance, until: Instant)
  }

  private var windows: [String: SlidingWindow] = [:]
  /// How far the wall clock was ahead of the `LedgerClock`, which gives all the times in the ledger, when it was stored.
  var wallClockLead = Duration.zero

  init() {}

  var latestRequest: Instant? { windows.values.compactMap(\.latestRequest).max() }

  /// Counts one request if every allowance has room for it. If both a quota and a rate are full, it names the quota.
  mutating func reserve(_ allowances: [Allowance], at now: Instant) -> Verdict {
    let full = allowances.filter { usage(of: $0, at: now).used >= $0.rate.count }
    if let allowance = full.first(where: { $0.kind == .quota }) ?? full.first {
      return .refused(by: allowance, until: usage(of: allowance, at: now).nextOpening ?? now + allowance.rate.period)
    }
    for allowance in allowances {
      windows[allowance.name, default: SlidingWindow(period: allowance.rate.period)].count(at: now)
    }
    return .granted
  }

  mutating func usage(of allowance: Allowance, at now: Instant) -> (used: Int, nextOpening: Instant?) {
    guard let place = windows.index(forKey: allowance.name) else { return (0, nil) }
    windows.values[place].period = allowance.rate.period
    windows.values[place].advance(to: now)
    return (windows.values[place].used, windows.values[place].nextOpening)
  }

  /// When the requests of a reservation were really sent. That is after its commit, and a window must count from then.
  struct Departure: Sendable {
    let allowances: Set<String>
    let reserved: Instant
    let left: Instant
  }

  mutating func note(_ departure: Departure) {
    for name in departure.allowances { windows[name]?.postpone(from: departure.reserved, to: departure.left) }
  }

  /// Drops empty windows. This is also how the window of a removed budget goes away.
  mutating func sweep(at now: Instant) {
    for place in windows.indices { windows.values[place].advance(to: now) }
    windows = windows.filter { $0.value.used > 0 }
  }

  var bytes: Bytes {
    var bytes = Bytes()
    for (name, window) in windows.sorted(by: { $0.key < $1.key }) {
      bytes.append(counted: name.utf8)
      window.write(to: &bytes)
    }
    // An empty name marks the lead, which comes last. A version that does not know it stops reading there.
    if wallClockLead != .zero {
      bytes.append(counted: [])
      bytes.append(number: wallClockLead.inMicroseconds)
    }
    return bytes
  }

  init(bytes: Bytes) {
    var reader = ByteReader(bytes)
    while let name = reader.counted(), !name.isEmpty {
      guard let window = SlidingWindow(from: &reader) else { return }
      windows[Bytes(name).text] = window
    }
    wallClockLead = .microseconds(reader.number() ?? 0)
  }
}
