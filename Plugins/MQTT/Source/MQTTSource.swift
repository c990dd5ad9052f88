import Platform
import PluginKit
import Reading

/// The messages that an MQTT broker has for some topics.
package struct MQTTSource: SourcePlugin {
  package static let name = "mqtt"
  package static let summary = "The messages of an MQTT broker, acknowledged once they are stored"
  /// The cursor names our session at the broker, which no edit should leave behind with its messages.
  package static let cursorOptions: [String] = []

  package struct Options: PluginOptions {
    @OptionGroup var broker: BrokerOptions
    @Option("The topics to subscribe to. `+` stands for one level, and a last `#` for all that follow.")
    var topics: TopicFilters
    @Option("The name of the session at the broker. By default one is made up, and kept in the state.")
    var clientID: String?
    @MessageOptions(variables: ["topic"]) var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) {
      guard clientID != "" else { throw OptionError("it is empty", option: "clientID") }
    }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: .push, requests: 0) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PushPublisher(in: context, canBeReplayed: false) { [options] outlet throws(FetchError) in
      try options.broker.url.checkHost(in: context)
      guard !(context.isEachFetched && options.topics.hasWildcardFromTemplate) else {
        throw FetchError(.limit, "topics: with forEach.from, a template may not add + or #")
      }
      return try MQTTReceiver(options, to: outlet, in: context)
    }
  }
}
