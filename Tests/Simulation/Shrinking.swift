extension Scenario {
  /// A smallest scenario that still fails: no single event, sink, stream or step can be taken out of it.
  func shrunk(while fails: (Scenario) -> Bool) -> Scenario {
    var smallest = self
    while let smaller = smallest.simplifications.first(where: fails) { smallest = smaller }
    return smallest
  }

  /// Scenarios with one part less, the greatest cuts first.
  private var simplifications: [Scenario] {
    func changed(_ change: (inout Scenario) -> Void) -> Scenario {
      var copy = self
      change(&copy)
      return copy
    }
    var found: [Scenario] = []
    for length in sequence(first: events.count, next: { $0 / 2 }).prefix(while: { $0 > 0 }) {
      for start in stride(from: 0, to: events.count, by: length) {
        found.append(changed { $0.events.removeSubrange(start..<min(start + length, events.count)) })
      }
    }
    found += setup.sinks.indices.map { index in changed { $0.setup.sinks.remove(at: index) } }
    let read = Set(setup.streams.flatMap(\.reads) + setup.sinks.flatMap(\.reads) + setup.feeds.compactMap(\.parent))
    for (index, stream) in setup.streams.enumerated() {
      if !read.contains(stream.name) { found.append(changed { $0.setup.streams.remove(at: index) }) }
      found += stream.steps.indices.map { step in changed { $0.setup.streams[index].steps.remove(at: step) } }
    }
    for (index, feed) in setup.feeds.enumerated() {
      if !read.contains(feed.name), setup.feeds.count > 1 { found.append(changed { $0.setup.feeds.remove(at: index) }) }
      if feed.quota != nil { found.append(changed { $0.setup.feeds[index].quota = nil }) }
      if !feed.values.isEmpty { found.append(changed { $0.setup.feeds[index].values = [] }) }
    }
    return found
  }
}
