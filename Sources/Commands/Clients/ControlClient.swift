import Configuration
import Control
import Platform
import SocketSink

/// A command's connection to the running program.
struct ControlClient {
  private static let usualTimeout = Duration.seconds(60)

  private let client: SocketClient

  private init(client: SocketClient) { self.client = client }

  /// Connects to `--socket`, else to the configuration's first socket sink, else to the private socket.
  init(_ arguments: Arguments, _ environment: CommandEnvironment, timeout: Duration? = usualTimeout) throws(Exit) {
    var path = arguments[.socket]
    if path == nil {
      do {
        path = try environment.loader().socketPath(in: arguments.configurationPath)
      } catch {
        // After a bad edit the program runs on, and that is just when a user wants to ask it.
        guard let running = try Self.ifRunning(arguments, timeout: timeout) else { throw Exit(error) }
        self = running
        return
      }
    }
    if let path {
      do { self.init(client: try SocketClient(path: path, timeout: timeout)) } catch {
        throw .failure(error.description)
      }
    } else if let running = try Self.ifRunning(arguments, timeout: timeout) {
      self = running
    } else {
      throw .failure("nothing runs \(arguments.configurationPath); start `scheduler run`, or give --socket PATH")
    }
  }

  /// Connects to `--socket`, else to the private socket, which unlike a socket sink serves every stored name.
  static func preferringPrivateSocket(_ arguments: Arguments, _ environment: CommandEnvironment) throws(Exit)
    -> ControlClient
  {
    if !arguments.has(.socket), let running = try ifRunning(arguments) { return running }
    return try ControlClient(arguments, environment)
  }

  /// Connects to the private socket. Nil if no program runs this configuration.
  static func ifRunning(_ arguments: Arguments, timeout: Duration? = usualTimeout) throws(Exit) -> ControlClient? {
    let socket = PrivateSocket(forConfigurationAt: arguments.configurationPath)
    do {
      return try SocketClient.connect(to: socket, timeout: timeout).map { ControlClient(client: $0) }
    } catch {
      throw .failure(error.description)
    }
  }

  /// Sends a request and returns its reply. A bad request ends the command with status 2, and any other refusal with 1.
  @discardableResult
  func ask(_ request: some ControlRequest) throws(Exit) -> JSON {
    guard let reply = try askUnlessItEnds(request) else { throw .failure("the program ended before it answered") }
    return reply
  }

  /// Like `ask`, but nil if the program closes the connection first.
  func askUnlessItEnds(_ request: some ControlRequest) throws(Exit) -> JSON? {
    let reply: JSON
    do {
      reply = try client.ask(request.socketJSON)
    } catch {
      guard error.isHangUp else { throw .failure(error.description) }
      return nil
    }
    guard reply["op"] == "error" else { return reply }
    let message = (reply["message"].text ?? "refused").printableLine
    let cause = reply["cause"].string.flatMap(Refusal.Cause.init) ?? .badRequest
    throw cause == .badRequest ? .misuse(message) : .failure(message)
  }

  /// The next record or notice. Nil once the program has closed the connection.
  func readLine() throws(Exit) -> Bytes? {
    do { return try client.readLine() } catch { throw .failure(error.description) }
  }
}

extension Flag {
  static let socket = Flag(name: "socket", value: "PATH", help: "Ask the program that has a socket sink at this path.")
}
