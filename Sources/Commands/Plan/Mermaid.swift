import Configuration

/// A configuration's feeds, inputs, streams and sinks as a Mermaid flowchart.
struct Mermaid {
  private var lines = ["flowchart LR"]
  /// Names may be Mermaid's own words, such as `end`, so nodes are numbered.
  private var nodes: [String: String] = [:]

  init(of configuration: Configuration) {
    for input in configuration.inputs { add(input.name, detail: "input", shape: ("[/", "/]")) }
    for feed in configuration.feeds {
      let count = feed.parent == nil ? feed.forEach?.count : nil
      add(feed.name, detail: feed.source.name + (count.map { " × \($0)" } ?? ""), shape: ("([", "])"))
    }
    for name in configuration.skippedFeeds { add(name, detail: "skipped", shape: ("([", "])")) }
    for stream in configuration.streams {
      add(stream.name, detail: stream.operatorNames.joined(separator: ", "), shape: ("[", "]"))
    }
    for feed in configuration.feeds { link(feed.parent.map { [$0] } ?? [], to: nodes[feed.name] ?? "") }
    for stream in configuration.streams { link(stream.sources, to: nodes[stream.name] ?? "") }
    for (number, sink) in configuration.sinks.enumerated() {
      lines.append("  sink\(number)[(\"\(Self.escaped(sink.name))\")]")
      link(sink.from, to: "sink\(number)")
    }
  }

  var text: String { lines.joined(separator: "\n") }

  private mutating func add(_ name: String, detail: String, shape: (open: String, close: String)) {
    let node = "n\(nodes.count)"
    nodes[name] = node
    let label = Self.escaped(name) + (detail.isEmpty ? "" : "<br>" + Self.escaped(detail))
    lines.append("  \(node)\(shape.open)\"\(label)\"\(shape.close)")
  }

  private mutating func link(_ sources: [String], to target: String) {
    for source in sources {
      if nodes[source] == nil { add(source, detail: "", shape: ("{{", "}}")) }
      lines.append("  \(nodes[source] ?? "") --> \(target)")
    }
  }

  private static func escaped(_ text: String) -> String {
    text.printableLine.unicodeScalars.map { "\"<>#&`".unicodeScalars.contains($0) ? "#\($0.value);" : String($0) }
      .joined()
  }
}
