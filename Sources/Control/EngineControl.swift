/// What sinks and their clients may ask of the running engine. Any thread may call it, and the answer comes on another.
package protocol EngineControl: Sendable {
  /// Carries out a request. A request that changes the state is answered once the change is stored.
  func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void)

  /// Publishes a sink's report, and answers once it is stored. While the state cannot be written, it tries again.
  /// To keep its reports in order, a sink waits for the answer before it sends the next.
  func report(_ report: any SinkReport, then answer: @escaping @Sendable () -> Void)

  /// Sends a sink's HTTP request through the gate. Calling the result cancels the request.
  func send(
    _ request: HTTPRequest, policy: RequestPolicy,
    then answer: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void
  ) -> @Sendable () -> Void

  /// Pauses polling for the given reason. Nil resumes it.
  /// - Parameter stopsCalls: if false, queued dependent calls go on, which frees the space that they take in the state.
  func pausePolling(because reason: String?, stopsCalls: Bool)
}
