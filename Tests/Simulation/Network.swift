import JSONValue
import Platform
import PluginKit

/// Carries requests to the simulated servers, and their answers back on the virtual clock.
final class Network: HTTPTransport {
  enum Answer {
    case reply(HTTPReply, after: Duration)
    case noConnection

    static func json(_ body: JSON, after delay: Duration) -> Answer {
      let reply = HTTPReply(status: 200, headers: ["content-type": "application/json"], body: body.serialized, url: "")
      return .reply(reply, after: delay)
    }

    static func status(_ status: Int) -> Answer { .reply(HTTPReply(status: status, url: ""), after: .milliseconds(50)) }
  }

  struct State {
    var services: Services
    var receivers = Receivers()
    /// The clock of the process that is running. Its uptime is the true time since the scenario began.
    var clock: VirtualScheduler
  }

  let state: Locked<State>

  init(_ services: Services, clock: VirtualScheduler) { state = Locked(State(services: services, clock: clock)) }

  func start(_ exchange: Exchange, then finish: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
    -> @Sendable () -> Void
  {
    guard let address = WebAddress(exchange.url) else { preconditionFailure("\(exchange.url) is no address") }
    let (answer, clock) = state.withLock { state in
      let time = state.clock.uptime
      let answer =
        address.host == Receivers.host
        ? state.receivers.answer(exchange, to: address, at: time)
        : state.services.answer(exchange, to: address, at: time)
      return (answer, state.clock)
    }
    var result = Result<HTTPReply, FetchError>.failure(FetchError(.network, "the connection was reset"))
    var delay = Duration.milliseconds(50)
    if case .reply(var reply, let after) = answer {
      reply.url = exchange.url
      result = .success(reply)
      delay = after
    }
    return clock.schedule(after: delay) { [result] in finish(result) }.cancel
  }
}
