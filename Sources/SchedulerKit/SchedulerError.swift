import Control
import Delivery

/// Why a scheduler cannot be loaded, do as it is asked, or go on with a subscription.
public struct SchedulerError: Error, Equatable, CustomStringConvertible {
  public enum Kind: Equatable, Sendable {
    /// The configuration is wrong. The description has the messages of `scheduler check`.
    case configuration
    /// The call is wrong, as with an unknown name, so repeating it will not help.
    case badRequest
    /// It cannot be done now, as when the state is locked or nothing listens on the socket.
    case unavailable
    /// The request was sent and got no reply. It may have been carried out or not.
    case noReply
    /// Records in this range of `seq` are no longer kept. To go on without them, subscribe after its upper bound.
    case recordsGone(ClosedRange<Int>)
    /// The subscriber's place is past the newest record, since the state was restored or removed.
    case stateReset
  }

  public let kind: Kind
  public let description: String

  public init(_ kind: Kind, _ description: String) {
    self.kind = kind
    self.description = description
  }
}

extension SchedulerError {
  static let stopped = SchedulerError(.badRequest, "stop() has been called; to go on, make a new instance")

  init(_ refusal: Refusal) { self.init(refusal.cause == .badRequest ? .badRequest : .unavailable, refusal.description) }

  init(_ notice: ClientNotice) {
    switch notice {
    case .gap(let range):
      self.init(
        .recordsGone(range), "the records from seq \(range.lowerBound) to \(range.upperBound) are no longer kept")
    case .reset(let after, let head):
      self.init(
        .stateReset, "seq \(after) is past the newest record, \(head): the state may have been restored or removed")
    }
  }
}
