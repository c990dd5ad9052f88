/// How much may be asked of a service.
public struct Budget: Equatable, Sendable {
  /// Requests wait for it.
  public var rate: Rate?
  /// Counted across restarts. Polls are spaced out to make it last, and fail once it is spent.
  public var quota: Rate?
  /// The most requests under way at once.
  public var connections: Int?

  public init(rate: Rate? = nil, quota: Rate? = nil, connections: Int? = nil) {
    self.rate = rate
    self.quota = quota
    self.connections = connections
  }
}

/// At most `count` requests in any window of `period`.
public struct Rate: Equatable, Sendable, CustomStringConvertible {
  public var count: Int
  public var period: Duration

  public init(_ count: Int, per period: Duration) {
    self.count = count
    self.period = period
  }

  public var description: String { "\(count)/\(period.readable)" }
}

/// The budgets in force, by plugin name, host name or `*.domain`, in lower case.
/// The configuration's own have replaced the plugins' defaults.
package struct Budgets: Equatable, Sendable {
  package let byKey: [String: Budget]
  private let hasDomains: Bool

  package init(_ byKey: [String: Budget] = [:]) {
    self.byKey = byKey
    hasDomains = byKey.keys.contains { $0.hasPrefix("*.") }
  }

  /// The keys of all budgets that a request counts against.
  package func keys(plugin: String?, host: String?) -> [String] {
    guard !byKey.isEmpty else { return [] }
    let named = [plugin?.lowercased(), host == plugin ? nil : host].compactMap { $0 }
    return named.filter { byKey[$0] != nil } + domainKeys(of: host ?? "")
  }

  /// The keys of the `*.domain` budgets that include the host.
  package func domainKeys(of host: String) -> [String] {
    guard hasDomains else { return [] }
    var keys: [String] = []
    var labels = host.split(separator: ".")[...]
    while !labels.isEmpty {
      keys.append("*." + labels.joined(separator: "."))
      labels.removeFirst()
    }
    return keys.filter { byKey[$0] != nil }
  }
}
