import PluginKit

/// An incoming webhook of Slack. Every mention and link of its own is written between `<` and `>`.
package struct Slack: ChatService {
  package static let name = "slack"
  package static let summary = "Posts each record to a Slack channel."
  package static let format = MessageFormat(limit: 4000) { place in
    switch place.character {
    case "&": "&amp;"
    case "<": "&lt;"
    case ">": "&gt;"
    default: nil
    }
  }

  @Secret("The URL of an incoming webhook.", as: .url) package var url: String

  package init() {}

  package func request(sending text: String) -> HTTPRequest {
    HTTPRequest(posting: ["text": .string(text), "mrkdwn": false], to: url)
  }
}
