import PluginKit

/// A webhook of a Discord channel, whose Markdown cannot be turned off.
package struct Discord: ChatService {
  package static let name = "discord"
  package static let summary = "Posts each record to a Discord channel."
  package static let format = MessageFormat(limit: 2000) { place in
    // A line that begins with `1.` is a list.
    let mayStartList = place.character == "." && place.followsLeadingNumber
    let isMarkdown = #"\*_~`|<>#-+[]"#.unicodeScalars.contains(place.character)
    return (isMarkdown || mayStartList) && !place.isInLink ? "\\" + String(place.character) : nil
  }

  @Secret("The URL of a channel's webhook.", as: .url) package var url: String

  package init() {}

  package func request(sending text: String) -> HTTPRequest {
    HTTPRequest(posting: ["content": .string(text), "allowed_mentions": ["parse": []]], to: url)
  }
}
