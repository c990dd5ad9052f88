import Configuration
import Control
import Platform
import SocketSink

/// A command's connection to the running program.
struct ControlClient {
  private let client: SocketClient

  /// Connects to `--socket`, else to the configuration's first socket sink.
  init(_ arguments: Arguments, _ environment: CommandEnvironment, timeout: Duration? = .seconds(60)) throws(Exit) {
    var path = arguments[.socket]
    if path == nil {
      do { path = try environment.loader().socketPath(in: arguments.configurationPath) } catch { throw Exit(error) }
    }
    guard let path else {
      throw .misuse("\(arguments.configurationPath) has no sink of type socket; add one, or give --socket PATH")
    }
    do { client = try SocketClient(path: path, timeout: timeout) } catch { throw .failure(error.description) }
  }

  /// Sends a request and returns its reply. A bad request ends the command with status 2, and any other refusal with 1.
  @discardableResult
  func ask(_ request: some ControlRequest) throws(Exit) -> JSON {
    let reply: JSON
    do { reply = try client.ask(request.socketJSON) } catch { throw .failure(error.description) }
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
  static let socket = Flag(name: "socket", value: "PATH", help: "The socket (default: that of the first socket sink).")
}
