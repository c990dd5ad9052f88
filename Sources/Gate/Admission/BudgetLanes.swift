import PluginKit

/// The slots that the budgets in force give, and a lane for each combination of budgets that requests count against.
struct BudgetLanes {
  let anyConnection = Slot(.anyConnection)
  private(set) var budgets = Budgets()
  /// By the key of their budget. They outlast a reload, because requests under way still hold them.
  private var connections: [String: Slot] = [:]
  private var rates: [String: Slot] = [:]
  private var lanesByKeys: [[String]: Lane] = [:]
  /// The latest answer of `lane`. Requests come in long runs for one plugin and host.
  private var latest: (plugin: String?, host: String, lane: Lane)?

  var all: some Sequence<Lane> { lanesByKeys.values }

  /// The old lanes must have been emptied.
  mutating func replaceBudgets(by budgets: Budgets) {
    self.budgets = budgets
    lanesByKeys = [:]
    latest = nil
  }

  mutating func connectionSlot(of key: String) -> Slot { Self.slot(.connection, key, in: &connections) }
  mutating func rateSlot(of key: String) -> Slot { Self.slot(.rate, key, in: &rates) }

  /// The rate and then the quota of a budget, as far as it has them.
  func allowances(of key: String) -> [Allowance] {
    let budget = budgets.byKey[key]
    return [(Allowance.Kind.rate, budget?.rate), (.quota, budget?.quota)].compactMap { kind, rate in
      rate.map { Allowance(kind: kind, key: key, rate: $0) }
    }
  }

  mutating func lane(plugin: String?, host: String) -> Lane {
    if let latest, latest.host == host, latest.plugin == plugin { return latest.lane }
    let keys = budgets.keys(plugin: plugin, host: host)
    let lane = lanesByKeys[keys] ?? makeLane(for: keys)
    latest = (plugin, host, lane)
    return lane
  }

  private mutating func makeLane(for keys: [String]) -> Lane {
    let allowances = keys.flatMap { self.allowances(of: $0) }
    let rates = allowances.filter { $0.kind == .rate }.map { rateSlot(of: $0.key) }
    let connections = keys.filter { budgets.byKey[$0]?.connections != nil }.map { connectionSlot(of: $0) }
    let lane = Lane(
      needs: rates + connections + [anyConnection], allowances: allowances, needsHost: connections.isEmpty)
    lanesByKeys[keys] = lane
    return lane
  }

  private static func slot(_ kind: Slot.Kind, _ key: String, in slots: inout [String: Slot]) -> Slot {
    let slot = slots[key] ?? Slot(kind)
    slots[key] = slot
    return slot
  }
}
