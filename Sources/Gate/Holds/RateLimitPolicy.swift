import PluginKit

/// One of the limits that a reply's headers report. A service may have several, such as one a second and one a day.
struct RateLimitPolicy {
  private static let prefixes = ["x-ratelimit-", "ratelimit-", "x-rate-limit-"]

  let isSpent: Bool
  /// When the limit has room again, as the service wrote it.
  let reset: String?

  private init(remaining: String?, reset: String?) {
    isSpent = remaining.flatMap { Double($0) }.map { $0 < 1 } ?? false
    self.reset = reset
  }

  static func all(in headers: Parameters) -> [RateLimitPolicy] {
    let related = headers.entries.filter { $0.name.hasPrefix("x-rate") || $0.name.hasPrefix("ratelimit") }
    guard !related.isEmpty else { return [] }
    return inSeparateHeaders(related) + (headers["ratelimit"].map(inCombinedHeader) ?? [])
  }

  /// `X-RateLimit-Remaining` with `X-RateLimit-Reset`. Several policies come as lists (`5, 0` with `1, 3600`), or with
  /// a suffix on the names (`X-RateLimit-Remaining-Day` with `X-RateLimit-Reset-Day`).
  private static func inSeparateHeaders(_ headers: [(name: String, value: String)]) -> [RateLimitPolicy] {
    var fields = Parameters()
    for (name, value) in headers {
      guard let prefix = prefixes.first(where: name.hasPrefix) else { continue }
      fields.entries.append((String(name.dropFirst(prefix.count)), value))
    }
    let suffixes = fields.entries.filter { $0.name.hasPrefix("remaining-") }.map { $0.name.drop { $0 != "-" } }
    return ([""] + suffixes).flatMap { suffix -> [RateLimitPolicy] in
      let reset = fields["reset-after\(suffix)"] ?? fields["reset\(suffix)"]
      let remaining = list(fields["remaining\(suffix)"])
      let resets = list(reset)
      guard remaining.count > 1, remaining.count == resets.count else {
        return [RateLimitPolicy(remaining: remaining.first, reset: reset)]
      }
      // In a list, a limit of 0 stands for a policy that does not apply.
      let limits = list(fields["limit\(suffix)"])
      return remaining.indices.filter { limits.count != remaining.count || limits[$0] != "0" }
        .map { RateLimitPolicy(remaining: remaining[$0], reset: resets[$0]) }
    }
  }

  /// The IETF's drafts: at first `limit=10, remaining=0, reset=5`, and later `"burst";r=4;t=1, "daily";r=0;t=60`.
  private static func inCombinedHeader(_ header: String) -> [RateLimitPolicy] {
    func fields(_ text: some StringProtocol) -> Parameters {
      Parameters(encoded: text.split { $0 == ";" || $0 == "," || $0 == " " }.joined(separator: "&"))
    }
    // A policy's name is quoted, and may hold a comma.
    let pieces = header.split(separator: "\"", omittingEmptySubsequences: false)
    let unquoted = stride(from: 0, to: pieces.count, by: 2).map { pieces[$0] }.joined()
    let whole = fields(unquoted)
    return [RateLimitPolicy(remaining: whole["remaining"], reset: whole["reset-after"] ?? whole["reset"])]
      + unquoted.split(separator: ",").map { fields($0) }.map { RateLimitPolicy(remaining: $0["r"], reset: $0["t"]) }
  }

  private static func list(_ text: String?) -> [String] {
    (text ?? "").split { $0 == "," || $0 == " " }.map(String.init)
  }
}
