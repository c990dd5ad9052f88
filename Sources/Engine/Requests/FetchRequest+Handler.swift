import Configuration
import Control
import Hashing

extension FetchRequest: SessionRequest {
  /// A `forEach` key may be a URL with a token in it.
  static var needsSecrets: Bool { true }

  /// The values of a feed may be spread over all nodes.
  var recipient: Recipient { .everyNode }

  private var key: String? { each.map { FeedDefinition.Each($0).key } }

  func checked(against configuration: Configuration, secrets: Secrets) throws(Refusal) -> Self {
    let definition = try configuration.requestedFeed(feed, secrets: secrets)
    guard let key else { return self }
    guard definition.forEach?.contains(where: { $0.key == key }) == true else {
      throw .badRequest("\(Refusal.quoted(key, secrets: secrets)) is not a value of the feed '\(feed)'")
    }
    return FetchRequest(feed: feed, each: .string(key))
  }

  func apply(in session: Session, askedAt: Instant?) {
    guard let instances = session.feeds.all.first(where: { $0.name == feed })?.instances else { return }
    let chosen = key.map { [instances[Digest(of: $0)]].compactMap { $0 } } ?? Array(instances.values)
    for instance in chosen.sorted(by: { $0.ordinal < $1.ordinal }) {
      if let askedAt, let lastPoll = Self.lastPoll(of: instance), lastPoll >= askedAt { continue }
      session.feeds.enqueue(instance)
    }
  }

  private static func lastPoll(of instance: FeedInstance) -> Instant? {
    if case .polling(let poll) = instance.activity { poll.turn } else { instance.memory.lastTurn }
  }
}
