import PluginKit

/// A topic of ntfy, which would turn a body of over 4,096 bytes into an attachment.
package struct Ntfy: ChatService {
  package static let name = "ntfy"
  package static let summary = "Sends each record as a notification through ntfy."
  package static let format = MessageFormat(limit: 4000, unit: .bytes)

  @Secret("The topic's URL, such as https://ntfy.sh/TOPIC.", as: .url) package var url: String
  @Secret("An access token, for a topic that is protected.") var token: String?

  package init() {}

  package func request(sending text: String) -> HTTPRequest {
    // An empty token, as from `${TOKEN:-}`, is none.
    let authorization = token.flatMap { $0.isEmpty ? nil : "Bearer " + $0 }
    let headers: Parameters = ["Content-Type": "text/plain; charset=utf-8", "Authorization": authorization]
    return HTTPRequest(url, method: "POST", headers: headers, body: Array(text.utf8))
  }
}
