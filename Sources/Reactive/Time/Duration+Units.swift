extension Duration {
  /// Whole microseconds, saturating.
  package var inMicroseconds: Int { Int(clamping: attoseconds / 1_000_000_000_000) }
  /// Whole milliseconds, saturating.
  package var inMilliseconds: Int { Int(clamping: attoseconds / 1_000_000_000_000_000) }
  package var inSeconds: Double { self / .seconds(1) }

  /// A number of seconds, saturating where `.seconds` would trap.
  package init(saturatingSeconds seconds: Double) {
    precondition(!seconds.isNaN, "an interval must be a number of seconds, not NaN")
    self = .seconds(Swift.min(Swift.max(seconds, -1e12), 1e12))
  }

  /// As a configuration would spell it, to the millisecond: `1h30m`, `250ms`.
  package var readable: String {
    var rest = inMilliseconds.magnitude
    guard rest > 0 else { return "0s" }
    var text = self < .zero ? "-" : ""
    let units: [(String, UInt)] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)]
    for (unit, size) in units where rest >= size {
      text += "\(rest / size)\(unit)"
      rest %= size
    }
    return text
  }
}
