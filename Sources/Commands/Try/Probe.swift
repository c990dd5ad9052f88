import Configuration
import Formats

/// `try URL`: fetches a URL and proposes a configuration for it.
struct Probe {
  private let arguments: Arguments
  private let environment: CommandEnvironment

  init(_ arguments: Arguments, _ environment: CommandEnvironment) {
    self.arguments = arguments
    self.environment = environment
  }

  func propose(for address: WebAddress) throws(Exit) -> String {
    let reply = try fetch(address)
    let proposal = try Proposal(for: address, reply: reply)
    for note in proposal.notes { environment.say(note.printableLine) }
    return proposal.yaml
  }

  private func fetch(_ address: WebAddress) throws(Exit) -> HTTPReply {
    let scratch = try Scratch(for: Configuration(), arguments, environment)
    defer { scratch.store.close() }
    scratch.engine.start(Configuration())
    var policy = RequestPolicy(sender: "try", plugin: "http")
    policy.namedOrigins = [address.origin]
    policy.retry.attempts = 1
    let result = waitFor { _ = scratch.engine.send(HTTPRequest(address.description), policy: policy, then: $0) }
    _ = scratch.stop()
    switch result {
    case .success(let reply) where reply.isSuccess: return reply
    case .success(let reply): throw .failure(scratch.log.secrets.masked(FetchError(reply).message).printableLine)
    case .failure(let error): throw .failure(scratch.log.secrets.masked(error.message).printableLine)
    }
  }
}
