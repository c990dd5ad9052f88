import Platform
import PluginKit

/// A bot of Telegram. Without `parse_mode` nothing is formatted, but `@name` still mentions a user.
package struct Telegram: ChatService {
  package static let name = "telegram"
  package static let summary = "Sends each record to a Telegram chat."
  package static let format = MessageFormat(limit: 4096) { place in
    place.character == "@" && !place.isInLink ? "@\u{2060}" : nil
  }

  @Secret("The bot's token.") var token: String
  @Option("The chat's id, or a channel's `@name`.") var chat: String
  @Option("Where the Bot API is.", as: .url) var baseURL = "https://api.telegram.org"

  package init() {}

  package var url: String { baseURL }

  package var mistakes: [OptionMistake] {
    guard chat.isEmpty || chat.holds("{{") else { return [] }
    return [OptionMistake("'chat' is a chat's id or a channel's @name, and takes no template", at: .value("chat"))]
  }

  package func request(sending text: String) -> HTTPRequest {
    let encoded = token.split(separator: ":").map { WebAddress.encode(String($0)) }.joined(separator: ":")
    let base = baseURL.hasSuffix("/") ? String(baseURL.dropLast()) : baseURL
    let id = Int(chat).map { JSON($0) } ?? .string(chat)
    return HTTPRequest(posting: ["chat_id": id, "text": .string(text)], to: "\(base)/bot\(encoded)/sendMessage")
  }
}
