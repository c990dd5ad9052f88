import Configuration
import Formats
import Platform

/// `try URL`: fetches a URL and proposes a configuration for it.
struct Probe {
  private let arguments: Arguments
  private let environment: CommandEnvironment

  init(_ arguments: Arguments, _ environment: CommandEnvironment) {
    self.arguments = arguments
    self.environment = environment
  }

  func propose(for address: WebAddress) throws(Exit) -> String {
    let headers = try headers()
    let reply = try fetch(HTTPRequest(address.description, headers: headers), origin: address.origin)
    let proposal = try Proposal(for: address, headers: headers, reply: reply)
    for note in proposal.notes { environment.say(note.printableLine) }
    return proposal.yaml
  }

  private func headers() throws(Exit) -> Parameters {
    var headers = Parameters()
    for line in arguments.allValues[Flag.header.name] ?? [] {
      let name = String(line.prefix { $0 != ":" })
      let value = String(line.dropFirst(name.count + 1)).withoutOuterSpace
      // The line is not repeated, since it may hold a token.
      guard name != line, name.isHTTPToken, value.isFitForHeader else {
        throw .misuse("write a header as -H 'Name: value', on one line")
      }
      let earlier = headers.entries.filter { $0.name.lowercased() == name.lowercased() }.map(\.value)
      headers.replace(name, with: (earlier + [value]).joined(separator: name.lowercased() == "cookie" ? "; " : ", "))
    }
    return headers
  }

  private func fetch(_ request: HTTPRequest, origin: String) throws(Exit) -> HTTPReply {
    let scratch = try Scratch(for: Configuration(), arguments, environment)
    defer { scratch.store.close() }
    scratch.engine.start(Configuration())
    var policy = RequestPolicy(sender: "try", plugin: "http")
    policy.namedOrigins = [origin]
    policy.retry.attempts = 1
    let result = waitFor { _ = scratch.engine.send(request, policy: policy, then: $0) }
    _ = scratch.stop()
    switch result {
    case .success(let reply) where reply.isSuccess: return reply
    case .success(let reply): throw .failure(scratch.log.secrets.masked(FetchError(reply).message).printableLine)
    case .failure(let error): throw .failure(scratch.log.secrets.masked(error.message).printableLine)
    }
  }
}
