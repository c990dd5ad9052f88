import Configuration
import Control

extension SetRequest: SessionRequest {
  var recipient: Recipient { .owner(of: input) }

  func checked(against configuration: Configuration, secrets: Secrets) throws(Refusal) -> Self {
    let names = configuration.inputs.map(\.name)
    guard names.contains(input) else { throw .unknown("input", input, among: names, secrets: secrets) }
    return self
  }

  func apply(in session: Session, askedAt: Instant?) { session.inputs.set(input, to: value) }
}
