import Configuration

extension Configuration {
  /// The nodes that the page draws: each input, feed and stream, with what it reads.
  /// Steps appear only by name, because their options may hold secrets.
  var graph: JSON {
    let inputs: [JSON] = inputs.map { ["name": .string($0.name), "type": "input"] }
    let feeds: [JSON] = feeds.map { feed in
      var node: JSONObject = ["name": .string(feed.name), "type": "feed", "does": .string(feed.source.name)]
      node["from"] = feed.parent.map { [.string($0)] }
      return .object(node)
    }
    let streams: [JSON] = streams.map { stream in
      [
        "name": .string(stream.name), "type": "stream", "does": .string(stream.operatorNames.joined(separator: " · ")),
        "from": .array(stream.sources.map(JSON.string)), "join": .string(stream.joining.rawValue),
      ]
    }
    return .array(inputs + feeds + streams)
  }
}
