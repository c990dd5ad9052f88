import Platform
import PluginKit

/// The thread that speaks to the broker for one subscription. After each batch of messages it waits until that is
/// stored, and only then lets the acknowledgements go.
final class SubscriberThread: Sendable {
  enum News: Sendable {
    case subscribed
    case messages([(topic: String, payload: Bytes)])
    case failed(FetchError)
  }

  private struct State {
    var mayGoOn: Bool?
    var isStopped = false
  }

  private let broker: BrokerOptions
  private let session: BrokerSession
  private let timeout: Duration
  private let state = Locked(State())

  init(broker: BrokerOptions, session: BrokerSession, timeout: Duration) {
    self.broker = broker
    self.session = session
    self.timeout = timeout
  }

  /// - Parameter waitsFirst: whether to wait for `settle` before connecting.
  func start(waitsFirst: Bool, tell: @escaping @Sendable (News) -> Void) throws(SystemError) {
    try SystemThread(name: "mqtt", stackSize: SystemThread.smallStackSize) { [self] in
      do throws(FetchError) {
        if waitsFirst { try waitUntilStored() }
        try run(tell)
      } catch {
        tell(.failed(error))
      }
    }
  }

  /// Says whether the last batch is stored.
  func settle(mayGoOn: Bool) { state.withLock { $0.mayGoOn = mayGoOn } }

  func stop() { state.withLock { $0.isStopped = true } }

  private var isStopped: Bool { state.withLock { $0.isStopped } }

  private func run(_ tell: (News) -> Void) throws(FetchError) {
    let connection = try BrokerConnection(
      to: broker, clientID: session.clientID, keepsSession: session.isLasting, timeout: timeout,
      isCancelled: { isStopped })
    for topic in session.formerTopics { try connection.unsubscribe(from: topic) }
    var unanswered: [Int32: String] = [:]
    for topic in session.topics { unanswered[try connection.subscribe(to: topic)] = topic }
    while !isStopped {
      var messages: [(topic: String, payload: Bytes)] = []
      var refusedTopic: String?
      for event in try connection.nextEvents() {
        switch event {
        case .message(let topic, let payload): messages.append((topic, payload))
        case .subscribed(let id, let isGranted):
          guard let topic = unanswered.removeValue(forKey: id) else { continue }
          if !isGranted { refusedTopic = topic }
          if unanswered.isEmpty { tell(.subscribed) }
        case .published: break
        }
      }
      if !messages.isEmpty {
        tell(.messages(messages))
        try waitUntilStored()
      }
      if let refusedTopic { throw connection.fault(.auth, "the broker refuses the topic \(refusedTopic.quoted)") }
    }
  }

  private func waitUntilStored() throws(FetchError) {
    let mayGoOn = state.wait { state -> Bool? in state.mayGoOn.take() ?? (state.isStopped ? false : nil) }
    guard mayGoOn == true else { throw FetchError(.plugin, "messages were not stored, so the broker keeps them") }
  }
}
