import Platform
import PluginKit

/// Checks the names by which feeds refer to others: the parent in `forEach.from`, and the former name in `was`.
struct FeedLinks {
  private static let longestShownCycle = 20

  private let names: Names
  private let checker: Checker
  private var parents: [(feed: String, parent: String, position: Position)] = []
  /// For each former name, the feed that has it as its `was`.
  private var heirs: [String: String] = [:]

  init(names: Names, checker: Checker) {
    self.names = names
    self.checker = checker
  }

  mutating func parent(of feed: String, at node: YAMLNode) -> String? {
    guard let parent = checker.text(node) else { return nil }
    if names.emitters.contains(parent) {
      parents.append((feed, parent, node.position))
    } else if names.contains(parent) {
      checker.report("'from' takes a feed or a stream, and \(parent.quoted) is neither", at: node.position)
    } else {
      names.reportUnknown(parent, at: node.position)
    }
    return parent
  }

  mutating func formerName(of feed: String, at node: YAMLNode) -> String? {
    guard let old = checker.text(node) else { return nil }
    if names.contains(old) {
      checker.report("\(old.quoted) is still in use, so it cannot be a former name", at: node.position)
    } else if let other = heirs.updateValue(feed, forKey: old) {
      checker.report("the feed \(other.quoted) was \(old.quoted) already", at: node.position)
    }
    return old
  }

  /// Reports each feed whose own records, or errors, could come back to it as values.
  func reportCycles(in configuration: Configuration) {
    guard !parents.isEmpty else { return }
    let sources = configuration.sourcesByName
    var reported: Set<String> = []
    for (feed, parent, position) in parents where !reported.contains(feed) {
      // For each name that the feed reads, directly or not: the name that reads it.
      var readers = [parent: feed]
      var unvisited = [parent]
      while let name = unvisited.popLast() {
        for source in sources[name] ?? [] where readers[source] == nil {
          readers[source] = name
          unvisited.append(source)
        }
      }
      guard let start = ([feed] + Names.builtIn).first(where: { readers[$0] != nil }) else { continue }
      var path = [start]
      while let reader = path.last.flatMap({ readers[$0] }), reader != feed { path.append(reader) }
      reported.formUnion(path)
      let shown = ([feed] + path.reversed()).prefix(Self.longestShownCycle).joined(separator: " → ")
      let cycle = shown + (path.count >= Self.longestShownCycle ? " → …" : start == feed ? "" : " → \(feed)")
      checker.report("the feed takes its values from itself, in a cycle: \(cycle)", at: position)
    }
  }
}
