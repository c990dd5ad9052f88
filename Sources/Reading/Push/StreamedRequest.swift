import Platform
import PluginKit

/// The protocol that is spoken on a `StreamedRequest`.
package protocol StreamProtocol: AnyObject {
  var request: HTTPRequest { get }
  /// Checks the reply's status and headers.
  func begin(after reply: HTTPReply) throws(FetchError)
  /// Takes the next bytes, or none if the server has finished.
  /// - Returns: a page for each message that is now complete, and how the stream has ended, if it has.
  func take(_ bytes: Bytes) -> (messages: [Page], ending: Completion<FetchError>?)
  /// The pause that the server has asked for between two connections, if any.
  var requestedPause: Duration? { get }
  /// The last chance to write, before the connection is closed.
  func end()
}

/// A source that makes one request through the gate, and then reads its reply for as long as that lasts.
package final class StreamedRequest: PushSource {
  package static let idleHelp = "How long the server may be silent before the connection is made again."

  private let stream: any StreamProtocol
  private let idle: Duration
  private let outlet: PushOutlet
  private let context: PollContext
  private var request: AnyCancellable?
  private var connection: (any OpenConnection)?
  private var alarm: Alarm?
  private var isClosed = false

  package init(_ stream: any StreamProtocol, idle: Duration, to outlet: PushOutlet, in context: PollContext) {
    self.stream = stream
    self.idle = idle
    self.outlet = outlet
    self.context = context
  }

  package static func check(idle: Duration) throws(OptionError) {
    guard idle > .zero else { throw OptionError("expected a duration of more than zero", option: "idle") }
  }

  package func open() {
    var request = stream.request
    request.staysOpen = true
    request.isConditional = false
    self.request = context.http.send(request).sink(
      receiveCompletion: { [self] in if case .failure = $0 { outlet.finish($0) } },
      receiveValue: { [self] in begin(after: $0) })
  }

  package func read() {
    guard let connection else { return }
    // The time runs only while we read, so that a slow store does not pass for a silent server.
    alarm = context.scheduler.after(idle) { [self] in
      outlet.finish(.failure(FetchError(.timeout, "the server has been silent for \(idle.readable)")))
    }
    let source = Confined(self, to: context.scheduler)
    connection.read { result in source.send { $0.receive(result) } }
  }

  package func close() {
    isClosed = true
    request.take()?.cancel()
    alarm.take()?.cancel()
    disconnect()
  }

  private func disconnect() {
    guard let connection = connection.take() else { return }
    stream.end()
    connection.close()
  }

  private func begin(after reply: HTTPReply) {
    do { try stream.begin(after: reply) } catch {
      reply.connection?.close()
      return outlet.finish(.failure(error))
    }
    connection = reply.connection
    guard connection == nil else {
      outlet.noteConnection()
      return read()
    }
    // The body of a recorded or scripted reply is the whole stream.
    for bytes in [reply.body, []] { receive(.success(bytes)) }
  }

  private func receive(_ result: Result<Bytes, FetchError>) {
    guard !isClosed else { return }
    alarm.take()?.cancel()
    switch result {
    case .failure(let error): outlet.finish(.failure(error.placed(at: "the connection was lost")))
    case .success(let bytes):
      let (messages, ending) = stream.take(bytes)
      if ending != nil { disconnect() }
      outlet.send(messages)
      if let ending, !isClosed { finish(ending) }
    }
  }

  private func finish(_ ending: Completion<FetchError>) {
    guard case .finished = ending else { return outlet.finish(ending) }
    if let pause = stream.requestedPause {
      alarm = context.scheduler.after(pause) { [self] in outlet.finish(.finished) }
    } else if outlet.hasWorked {
      outlet.finish(.finished)
    } else {
      outlet.finish(.failure(FetchError(.network, "the server closed the connection at once")))
    }
  }
}
