import PluginKit

extension HTTPReply {
  /// The body as the option `rules` reads it, which is null if it is empty or does not parse.
  /// - Parameter settings: how the feed reads its replies. Without them, the format is found from the reply.
  package func value(settings: ReadingSettings? = nil) -> JSON {
    guard content.count > 0, let bytes = try? content.load() else { return .null }
    // A service that answers in CSV mostly still complains in JSON.
    let chosen = isSuccess || errorBody.object == nil ? settings : nil
    let settings = chosen ?? ReadingSettings(format: nil, maxDepth: maxDepth)
    return (try? Document(bytes, contentType: headers["content-type"], name: url, settings: settings))?.value ?? .null
  }
}
