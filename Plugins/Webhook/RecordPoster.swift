import Platform
import PluginKit

/// Sends the request for one record, and tells from the reply whether the record is delivered, refused or must wait.
/// The `webhook` sink and the chat sinks share it.
package struct RecordPoster: Sendable {
  /// What a sink reads from a reply before its status decides.
  package enum Verdict: Sendable {
    case refusal(SinkRefusal)
    case fault(FetchError, wait: Duration?)
  }

  /// The statuses that are about this one record. Any other failure is the receiver's, and may pass.
  private static let refusingStatuses = [400, 413, 422]

  private let context: SinkContext
  private let policy: RequestPolicy
  private let triesOfOnce: Int

  /// - Parameters:
  ///   - origin: nil if each record chooses its own.
  ///   - readsWaits: whether the sink finds waits in replies. The gate does not know those, so it must not retry.
  package init(context: SinkContext, origin: String?, timeout: Duration?, readsWaits: Bool) {
    var policy = context.requestPolicy
    policy.timeout = timeout ?? policy.timeout
    policy.namedOrigins = origin.map { [$0] } ?? []
    triesOfOnce = readsWaits ? policy.retry.attempts : 1
    if readsWaits { policy.retry.attempts = 1 }
    self.policy = policy
    self.context = context
  }

  package func post(
    _ request: HTTPRequest, for record: SinkRecord, read: @escaping @Sendable (HTTPReply) -> Verdict?,
    then done: @escaping CallbackSinkPlugin.WriteCompletion
  ) -> any Cancellable {
    var request = request
    request.isConditional = false
    request.headers.setUnlessGiven("Idempotency-Key", context.idempotencyKey(for: record))
    let cancel = context.send(request, policy) { [url = request.url] result in
      switch verdict(on: result, from: url, by: read) {
      case nil: done(.success(.written(through: record)))
      case .refusal(var refusal):
        refusal.error = Self.hiding(url, in: refusal.error)
        done(.success(SinkProgress(refusal: refusal)))
      case .fault(let error, let wait):
        done(.failure(SinkError(Self.hiding(url, in: error).message, wait: wait, triesOfOnce: triesOfOnce)))
      }
    }
    return Alarm {
      cancel()
      done(.failure(SinkError("stopped")))
    }
  }

  /// Nil if the record is delivered.
  private func verdict(on result: Result<HTTPReply, FetchError>, from url: String, by read: (HTTPReply) -> Verdict?)
    -> Verdict?
  {
    switch result {
    case .success(let reply):
      if reply.isSuccess, reply.isSignInPage(reachedFrom: url) {
        return .fault(FetchError(.auth, "the request is redirected to a sign-in page"), wait: nil)
      }
      if let verdict = read(reply) { return verdict }
      guard !reply.isSuccess else { return nil }
      let error = FetchError(reply)
      return Self.refusingStatuses.contains(reply.status) ? .refusal(SinkRefusal(error)) : .fault(error, wait: nil)
    // The guard will never allow an address that this record chose.
    case .failure(let error) where error.kind == .limit && policy.namedOrigins.isEmpty:
      return .refusal(SinkRefusal(error))
    case .failure(let error): return .fault(error, wait: nil)
    }
  }

  /// The path of a webhook is often its key, and a receiver's error page may repeat it.
  private static func hiding(_ url: String, in error: FetchError) -> FetchError {
    FetchError(error.kind, Secrets([url, WebAddress(url)?.path ?? ""]).masked(error.message), status: error.status)
  }
}
