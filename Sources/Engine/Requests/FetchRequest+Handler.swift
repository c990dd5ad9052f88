import Configuration
import Control
import Hashing
import Store

extension FetchRequest: SessionRequest {
  /// A `forEach` key may be a URL with a token in it.
  static var needsSecrets: Bool { true }

  /// The values of a feed may be spread over all nodes.
  var recipient: Recipient { .everyNode }

  private var key: String? { each.map { FeedDefinition.Each($0).key } }

  func checked(against configuration: Configuration, secrets: Secrets) throws(Refusal) -> Self {
    let definition = try configuration.requestedFeed(feed, secrets: secrets)
    guard let key else { return self }
    guard definition.parent != nil || definition.forEach?.contains(where: { $0.key == key }) == true else {
      throw unknownValue(key, secrets: secrets)
    }
    return FetchRequest(feed: feed, each: .string(key))
  }

  func check(in session: Session) throws(Refusal) {
    guard let running = session.feeds.all.first(where: { $0.name == feed }) else { return }
    guard !running.isPaused else { throw .badRequest("the feed '\(feed)' is paused; resume it first") }
    // The values of `forEach.from` are not in the configuration, and another node may be the one that polls this one.
    guard let key, running.definition.parent != nil, running.instances[Digest(of: key)] == nil else { return }
    let isKnown: Bool
    do {
      isKnown = try StoredFeeds.isValue(key, of: running.definition, in: session.runtime.store)
    } catch {
      throw .unavailable(error.description)
    }
    guard isKnown else { throw unknownValue(key, secrets: session.log.secrets) }
  }

  private func unknownValue(_ key: String, secrets: Secrets) -> Refusal {
    .badRequest("\(Refusal.quoted(key, secrets: secrets)) is not a value of the feed '\(feed)'")
  }

  func apply(in session: Session, askedAt: Instant?) {
    guard let running = session.feeds.all.first(where: { $0.name == feed }) else { return }
    let chosen = key.map { [running.instances[Digest(of: $0)]].compactMap { $0 } } ?? running.orderedInstances
    for instance in chosen {
      if let askedAt, let lastPoll = instance.poll?.turn ?? instance.memory.lastTurn, lastPoll >= askedAt { continue }
      session.feeds.enqueue(instance)
    }
  }
}
