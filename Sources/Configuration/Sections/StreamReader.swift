import Expressions
import Hashing
import PluginKit
import Steps

/// Reads the entries of `streams`.
struct StreamReader {
  /// A stream whose sources have been read, but not yet its steps.
  private struct StreamOutline {
    let name: String
    let section: Section
    var joining = StreamDefinition.Joining.from
    var sources: [(name: String, position: Position)] = []
  }

  let names: Names
  let uses: PluginUses
  let checker: Checker

  func read(_ members: [YAMLNode.Member], feeds: [FeedDefinition], skippedFeeds: [String]) -> [StreamDefinition] {
    let outlines = members.map(outline)
    var silent = Set(skippedFeeds)
    for outline in sourcesFirst(outlines) {
      let isSilent = outline.sources.map { silent.contains($0.name) }
      if outline.joining == .merge ? !isSilent.contains(false) : isSilent.contains(true) { silent.insert(outline.name) }
    }
    var oldNames = Set(feeds.compactMap(\.was))
    return outlines.map { outline in
      var stream = stream(outline, isSilent: silent.contains(outline.name))
      stream.was = oldName(in: outline.section, taken: &oldNames)
      return stream
    }
  }

  private func outline(_ member: YAMLNode.Member) -> StreamOutline {
    var outline = StreamOutline(
      name: member.key, section: Section(member.value, keys: StreamKey.all, at: member.position, checker))
    let written = outline.section.written(of: StreamKey.sources)
    guard let (key, position) = written.first, let joining = StreamDefinition.Joining(rawValue: key.name) else {
      let keys = StreamKey.sources.map(\.name).listed(with: "or")
      outline.section.reportMissing("a source: \(keys)", for: "the stream \(member.key.quoted)")
      return outline
    }
    for other in written.dropFirst() {
      checker.report("a stream has one source, and this one has '\(key.name)' already", at: other.position)
    }
    outline.joining = joining
    let nodes = outline.section[key]?.asList ?? []
    if nodes.isEmpty { checker.report("'\(key.name)' needs the name of a feed, input or stream", at: position) }
    if joining == .from, nodes.count > 1 {
      checker.report("'from' takes one name; 'merge' takes several", at: position)
    }
    var seen: Set<String> = []
    for node in nodes {
      guard let name = checker.text(node) else { continue }
      if !names.contains(name) {
        names.reportUnknown(name, at: node.position)
      } else if !seen.insert(name).inserted {
        checker.report("\(name.quoted) stands twice in this list", at: node.position)
      } else {
        outline.sources.append((name, node.position))
      }
    }
    return outline
  }

  /// Sorts the streams so that each comes after those that it reads, and reports cycles.
  /// It uses no recursion, since a chain of streams may be long.
  private func sourcesFirst(_ outlines: [StreamOutline]) -> [StreamOutline] {
    var unvisited = Dictionary(outlines.map { ($0.name, $0) }) { first, _ in first }
    var ordered: [StreamOutline] = []
    for start in outlines where unvisited.removeValue(forKey: start.name) != nil {
      var path = [(stream: start, unread: start.sources[...])]
      var depths = [start.name: 0]
      while let reader = path.last?.stream {
        guard let source = path[path.count - 1].unread.popFirst() else {
          depths[reader.name] = nil
          ordered.append(path.removeLast().stream)
          continue
        }
        if let depth = depths[source.name] {
          let cycle =
            path[depth...].prefix(20).map(\.stream.name) + (path.count - depth > 20 ? ["…"] : []) + [source.name]
          checker.report("streams read each other in a cycle: \(cycle.joined(separator: " → "))", at: source.position)
        } else if let next = unvisited.removeValue(forKey: source.name) {
          depths[next.name] = path.count
          path.append((next, next.sources[...]))
        }
      }
    }
    return ordered
  }

  private func oldName(in section: Section, taken: inout Set<String>) -> String? {
    guard let name = section.text(StreamKey.was) else { return nil }
    let position = section[StreamKey.was]?.position
    if names.contains(name) {
      checker.report("\(name.quoted) is still in use, so 'was' cannot take its state", at: position)
    } else if !taken.insert(name).inserted {
      checker.report("another feed or stream has 'was: \(name)' already", at: position)
    }
    return name
  }

  private func joinKeys(of outline: StreamOutline) -> JoinKeys? {
    let section = outline.section
    let within = section.period(StreamKey.within)
    guard let (_, position) = section.written(of: [StreamKey.by]).first, let node = section[StreamKey.by] else {
      if within != nil {
        checker.report("'within' goes with 'by'", at: section.members[StreamKey.within.name]?.position)
      }
      return nil
    }
    guard outline.joining.isJoin else {
      let message = "'by' goes with combineLatest, withLatestFrom or zip; to keep the steps' state apart, use 'groupBy'"
      checker.report(message, at: position)
      return nil
    }
    let sources = outline.sources.map(\.name)
    guard let members = node.members else {
      return checker.expression(node).map {
        JoinKeys(expressions: Array(repeating: $0, count: sources.count), within: within)
      }
    }
    let unknown = members.filter { !sources.contains($0.key) }
    for member in unknown {
      let advice = member.key.suggestion(among: sources)
      checker.report("\(member.key.quoted) is not a source of this stream\(advice)", at: member.position)
    }
    let expressions = sources.compactMap { source -> Expression? in
      if let member = members.first(where: { $0.key == source }), !member.value.isNull {
        return checker.expression(member.value)
      }
      if unknown.isEmpty { checker.report("'by' needs a key for \(source.quoted)", at: position) }
      return nil
    }
    return JoinKeys(expressions: expressions, within: within)
  }

  /// - Parameter isSilent: the stream gets no records because optional feeds were skipped. Its variables may then
  ///   be unset too.
  private func stream(_ outline: StreamOutline, isSilent: Bool) -> StreamDefinition {
    var stream = StreamDefinition(name: outline.name, joining: outline.joining, sources: outline.sources.map(\.name))
    let reader = StepReader(stream: outline.name, uses: uses, checker: checker)
    let (steps, unset) = checker.forgivingUnset(if: isSilent) {
      (outline.section[StreamKey.steps]?.asList ?? []).compactMap(reader.read)
    }
    stream.isSuspended = !unset.isEmpty
    stream.steps = stream.isSuspended ? [] : steps
    stream.keys = joinKeys(of: outline)
    stream.groupBy = outline.section.expression(StreamKey.groupBy)
    let calls = stream.steps.compactMap(\.call?.source)
    stream.fingerprint = calls.reduce(Digest(of: outline.name).followed(by: outline.section.digest())) { digest, call in
      let policy = "\(call.timeout) \(call.retry.attempts) \(call.retry.backoff) \(call.watch?.source ?? "")"
      return digest.followed(by: call.fingerprint).followed(by: Digest(of: policy))
    }
    if stream.isSuspended { stream.fingerprint = stream.fingerprint.followed(by: Digest(of: "suspended")) }
    return stream
  }
}
