import Configuration
import Control

/// A request that acts on running feeds, inputs or streams. In a cluster it is forwarded to the node that runs them.
protocol SessionRequest: RequestHandler {
  var recipient: Recipient { get }

  /// Checks the request against the configuration, and returns it in the form in which it is applied or forwarded.
  func checked(against configuration: Configuration, secrets: Secrets) throws(Refusal) -> Self

  /// Refuses a request that would do nothing, as far as the node that was asked can tell.
  func check(in session: Session) throws(Refusal)

  /// Called inside an event on the recipient, so its effects are committed together.
  /// - Parameter askedAt: when the request was made, if another node may have carried it out since. Otherwise nil.
  func apply(in session: Session, askedAt: Instant?)

  /// Whether the recipient needs the secrets in the request. If so, they are stored as references, and otherwise masked.
  static var needsSecrets: Bool { get }
}

/// The node of a cluster that applies a request.
enum Recipient {
  /// The node that runs this input or stream. It applies the request exactly once.
  case owner(of: String)
  /// Each node does its part. Applying the request twice must be harmless.
  case everyNode
}

extension SessionRequest {
  static var needsSecrets: Bool { false }

  func checked(against configuration: Configuration, secrets: Secrets) throws(Refusal) -> Self { self }

  func check(in session: Session) throws(Refusal) {}

  func handle(by supervisor: Supervisor, then answer: @escaping (ControlReply) -> Void) {
    let request: Self
    do {
      request = try checked(against: supervisor.configuration, secrets: supervisor.runtime.log.secrets)
      if let session = supervisor.session { try request.check(in: session) }
    } catch {
      return answer(.failure(error))
    }
    if let leaseKeeper = supervisor.leaseKeeper, !supervisor.isOnce {
      return leaseKeeper.forwardedRequests.post(request, then: answer)
    }
    guard let session = supervisor.session, session.events.committer.stall == nil else {
      return answer(.failure(.unavailable(supervisor.pauseReason ?? "the program is stopping")))
    }
    session.events.run { request.apply(in: session, askedAt: nil) }
    guard session.events.isOpen else {
      return answer(.failure(.unavailable(supervisor.pauseReason ?? "the state cannot be read")))
    }
    session.events.whenStored { error in
      answer(error.map { .failure(.unavailable($0.description)) } ?? .success([:]))
    }
  }
}
