import Platform
import PluginKit

/// One exchange's place in the queue, and then its right to a connection. Only `Admission` changes it.
final class Pass {
  private let request: PreparedRequest
  /// Hears nil when the exchange may be sent, or else why it may not. Nil after that, or once the pass has ended.
  var then: ((FetchError?) -> Void)?

  /// Passes are served in the order of their tickets.
  var ticket = 0
  var allowances: [Allowance] = []
  var slots: [Slot] = []
  /// Set while the pass waits for a hold to end or a quota to have room.
  var alarm: Alarm?
  /// The size of its reply, while that waits to be read.
  var unreadBytes: Int?

  init(for request: PreparedRequest, then: @escaping (FetchError?) -> Void) {
    self.request = request
    self.then = then
  }

  var host: String { request.host }
  var feed: String { request.feed }
  var plugin: String? { request.policy.plugin }
  var isWaiting: Bool { then != nil }

  /// The keys under which holds of these scopes would stop it.
  func holdKeys(for scopes: [Hold.Scope] = Hold.Scope.allCases, in budgets: Budgets) -> [Bytes] {
    let hosts = [host] + budgets.domainKeys(of: host)
    return scopes.flatMap { scope -> [Hold.Subject] in
      switch scope {
      case .host: hosts.map(Hold.Subject.host)
      case .credential: hosts.map { [id = request.hop.credentialID] in .credential(id, host: $0) }
      case .sender: [.sender(request.policy.sender)]
      }
    }
    .map(\.key)
  }
}
