import Configuration
import Control
import Glibc
import Platform
import Store

/// Gives a pause, resume or resend to the running program, or stores it for the next run.
struct OrderSender {
  /// How long a program that has the state may take to start listening, or to end.
  private static let patience = Duration.seconds(10)

  /// Nil if only a running program can take the order.
  let configuration: Configuration?
  private let arguments: Arguments
  private let environment: CommandEnvironment

  init(_ arguments: Arguments, _ environment: CommandEnvironment) throws(Exit) {
    self.arguments = arguments
    self.environment = environment
    configuration = try environment.configurationUnlessAsking(arguments)
  }

  /// - Returns: the reply, and the connection if a running program gave it.
  func send(_ request: some StateRequestHandler) throws(Exit) -> (reply: JSON, client: ControlClient?) {
    let (reply, client) = try deliver(request)
    var members = reply.object ?? [:]
    members["op"] = nil
    return (.object(members), client)
  }

  private func deliver(_ request: some StateRequestHandler) throws(Exit) -> (JSON, ControlClient?) {
    guard let configuration else {
      let client = try ControlClient.preferringPrivateSocket(arguments, environment)
      return (try client.ask(request), client)
    }
    let deadline = SystemClock.monotonic.now + Self.patience
    while true {
      // If the program ends before it answers, the order is given again. That is safe, since it replaces the first.
      if let client = try ControlClient.ifRunning(arguments), let reply = try ask(client, request) {
        return (reply, client)
      }
      if let reply = try store(request, for: configuration) { return (.object(reply), nil) }
      guard SystemClock.monotonic.now < deadline else {
        throw .failure(
          "the state is in use by a run of another configuration; name that one with -c, or its socket with --socket")
      }
      usleep(50_000)
    }
  }

  private func ask(_ client: ControlClient, _ request: some ControlRequest) throws(Exit) -> JSON? {
    while true {
      do throws(Exit) {
        return try client.askUnlessItEnds(request)
      } catch {
        // The order may name a sink or a feed that the program is just about to load.
        guard error.isMisuse, wasJustEdited else { throw error }
        usleep(100_000)
      }
    }
  }

  private var wasJustEdited: Bool {
    let now = Instant.now.unixSeconds
    return configuration?.files.contains { (now - 1...now).contains(stat(path: $0)?.st_ctim.tv_sec ?? 0) } == true
  }

  /// Nil if a run has the state.
  private func store(_ request: some StateRequestHandler, for configuration: Configuration) throws(Exit) -> JSONObject?
  {
    guard configuration.state.location != .nowhere else {
      throw .failure("nothing runs, and with `path: none` there is no state to keep this for the next run")
    }
    let secrets = Secrets(configuration.secrets)
    do {
      let store = try configuration.state.open(isBrief: true)
      defer { store.close() }
      return try StoredState(store: store, configuration: configuration, secrets: secrets).perform(request)
    } catch let error as StoreError where error.kind == .inUse {
      return nil
    } catch {
      throw Exit(error, masking: secrets)
    }
  }
}
