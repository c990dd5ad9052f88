import Hashing
import Platform

/// What a sink may use of the running program.
public struct SinkContext: Sendable {
  package typealias Send =
    @Sendable (HTTPRequest, RequestPolicy, _ then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void) ->
    @Sendable () -> Void

  /// The sink's name in the configuration.
  public let name: String
  /// A name that stays the same when the sink is renamed with `was`.
  package var storedName: String
  /// Whether the user has set the option `retry`.
  package var hasRetry = false
  /// The origins of the sink's URL options that hold no template.
  package var namedOrigins: [String] = []
  package let log: Log
  /// The descriptor of standard output.
  package let standardOutput: Int32
  /// Sends a request through the gate, which applies budgets and guards. The result cancels it.
  package let send: Send
  /// Whether the sink has been told to stop now. A slow `write` should then return with what it has written.
  package let isInterrupted: @Sendable () -> Bool

  package init(
    name: String, log: Log, standardOutput: Int32, send: @escaping Send, isInterrupted: @escaping @Sendable () -> Bool
  ) {
    self.name = name
    self.log = log
    self.standardOutput = standardOutput
    self.send = send
    self.isInterrupted = isInterrupted
    storedName = name
  }

  /// 32 hexadecimal digits that are the same for every try of a record, so that a receiver can drop a repeat.
  public func idempotencyKey(for record: SinkRecord) -> String {
    // `seq` alone would repeat after the state is removed.
    Digest(of: storedName).followed(by: Digest(of: record.line)).hex
  }

  /// Sends a request under the configuration's budgets, and blocks until the reply is there, whatever its status.
  /// Credentials go only to the origin of an option that is declared `as: .url`.
  public func reply(to request: HTTPRequest) throws(FetchError) -> HTTPReply {
    let outcome = Locked<Result<HTTPReply, FetchError>?>(nil)
    let cancel = send(request, requestPolicy) { result in outcome.withLock { $0 = result } }
    while !isInterrupted() {
      if let result = outcome.wait(atMost: .milliseconds(100), for: { $0 }) { return try result.get() }
    }
    cancel()
    throw FetchError(.network, "the sink was stopped")
  }

  package var requestPolicy: RequestPolicy {
    var policy = RequestPolicy(sender: "sink:" + name, plugin: nil)
    policy.namedOrigins = namedOrigins
    return policy
  }
}
