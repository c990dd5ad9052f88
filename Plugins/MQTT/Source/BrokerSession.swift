import PluginKit

/// What the broker keeps for a feed. It is stored as the feed's cursor, so that it follows the feed to another node.
struct BrokerSession: Sendable {
  let clientID: String
  /// False in a trial, which must not take the messages that the broker keeps for the real feed.
  let isLasting: Bool
  let topics: [String]
  /// The topics that an edit has taken out. The broker may still have them in the session.
  let formerTopics: [String]

  init(_ options: MQTTSource.Options, in context: PollContext) {
    let lastingID = options.clientID ?? context.cursor["clientID"].string
    let storedTopics = context.cursor["topics"].array?.compactMap(\.string) ?? []
    clientID = (context.isTrial ? nil : lastingID) ?? BrokerConnection.randomClientID()
    isLasting = !context.isTrial
    topics = options.topics.all
    formerTopics = storedTopics.filter { !options.topics.all.contains($0) }
  }

  var cursor: JSON { ["clientID": .string(clientID), "topics": .array((topics + formerTopics).map(JSON.string))] }

  /// Whether the broker sent this topic only because of a subscription that has been taken out.
  func hasGivenUp(_ topic: String) -> Bool {
    formerTopics.contains { Topic.matches(topic, filter: $0) } && !topics.contains { Topic.matches(topic, filter: $0) }
  }
}
