import JSONValue
import Platform

/// Builds the trees of a file's documents from libyaml's events.
package struct YAMLComposer {
  package enum Purpose {
    /// A person will mend the file, so reading goes on after a mistake where it can, and finds the others too.
    case configuration
    /// Reading stops at the first mistake. Tags of other programs, such as `!Ref`, are ignored.
    case data(maxDepth: Int)
  }

  private static let depthLimit = 128
  /// How many values aliases may add to a file in all. A long text counts as several.
  private static let aliasLimit = 1_000_000

  /// A node with its size once aliases are expanded. Aliases share storage, so a small file can stand for a vast tree.
  private struct Measured {
    var node: YAMLNode
    var weight = 1
    var height = 0

    mutating func count(_ child: Measured) {
      weight += child.weight
      height = max(height, child.height + 1)
    }
  }

  /// Why reading cannot go on.
  private enum Stop: Error {
    case syntax(YAMLSyntaxError)
    /// The last entry of `mistakes` is the reason.
    case reported
  }

  /// What is changed in the text before another try, because libyaml refuses it although it is valid.
  private struct Workarounds: Equatable {
    var respellsSurrogatePairs = false
    var removesStrayTabs = false
  }

  private let events: YAMLEvents
  private let hasSurrogatePairs: Bool
  private var isData = false
  private var maxDepth = Self.depthLimit
  private var anchors: [String: Measured] = [:]
  private var weightOfAliases = 0
  private var mistakes: [YAMLMistake] = []

  /// The documents that are not empty. They are nil after a mistake that stops the reading.
  package static func documents(in file: SourceFile, for purpose: Purpose) -> (
    documents: [YAMLNode]?, mistakes: [YAMLMistake]
  ) {
    var workarounds = Workarounds()
    while true {
      var composer = YAMLComposer(file, for: purpose, with: workarounds)
      do {
        let documents = try composer.documents()
        return (documents, composer.mistakes)
      } catch {
        guard case .syntax(let error) = error else { return (nil, composer.mistakes) }
        let tried = workarounds
        if error.problem.holds("invalid Unicode") { workarounds.respellsSurrogatePairs = true }
        if file.line(error.position.line).contains("\t") { workarounds.removesStrayTabs = true }
        if workarounds == tried { return (nil, composer.mistakes + [error.mistake]) }
      }
    }
  }

  private init(_ file: SourceFile, for purpose: Purpose, with workarounds: Workarounds) {
    var bytes = file.bytes
    if workarounds.respellsSurrogatePairs { bytes = SurrogatePairs.respelled(bytes) }
    if workarounds.removesStrayTabs { bytes = StrayTabs.removed(from: bytes) }
    events = YAMLEvents(bytes, of: file)
    hasSurrogatePairs = workarounds.respellsSurrogatePairs
    if case .data(let depth) = purpose {
      isData = true
      maxDepth = min(depth, maxDepth)
    }
  }

  private mutating func documents() throws(Stop) -> [YAMLNode] {
    var documents: [YAMLNode] = []
    while let document = try nextValue(depth: 0)?.node {
      if !document.isNull { documents.append(document) }
    }
    return documents
  }

  /// Returns nil at the end of a list, a mapping or the file.
  private mutating func nextValue(depth: Int) throws(Stop) -> Measured? {
    if isData, !mistakes.isEmpty { throw .reported }
    let event: YAMLEvents.Event
    do { event = try events.next() } catch { throw .syntax(error) }
    guard depth <= maxDepth else { throw tooDeep(at: event.start) }
    var result = Measured(node: YAMLNode(content: .unreadable, position: event.start, end: event.end))
    switch event.kind {
    case .end, .fileEnd: return nil
    case .alias(let name): return try alias(name, at: event.start, depth: depth) ?? result
    case .scalar(let text, let style):
      result.node.content = .scalar(hasSurrogatePairs ? SurrogatePairs.restored(text) : text, style)
      result.weight += text.utf8.count / 32
    case .listStart:
      var elements: [YAMLNode] = []
      while let element = try nextValue(depth: depth + 1) {
        result.count(element)
        elements.append(element.node)
      }
      result.node.content = .list(elements)
    case .mappingStart(let isFlow): try readMapping(into: &result, isFlow: isFlow, depth: depth)
    }
    if let tag = event.tag { apply(tag, to: &result.node) }
    if let anchor = event.anchor { anchors[anchor] = result }
    return result
  }

  private mutating func readMapping(into result: inout Measured, isFlow: Bool, depth: Int) throws(Stop) {
    var members: [YAMLNode.Member] = []
    var inherited: [YAMLNode.Member] = []
    var lines: [ByteKey: Int] = [:]
    var isTemplate = false
    while let key = try nextValue(depth: depth + 1), let member = try nextValue(depth: depth + 1) {
      result.count(key)
      result.count(member)
      checkForNoBreakSpace(in: key.node, isKey: true)
      checkForNoBreakSpace(in: member.node, isKey: false)
      let position = key.node.position
      if case .scalar("<<", .plain) = key.node.content {
        inherited += self.members(toInheritFrom: member.node)
      } else if let name = key.node.text {
        if let line = lines[ByteKey(name)] {
          report("repeated key \(name.quoted); it is also on line \(line)", at: position)
        } else {
          lines[ByteKey(name)] = position.line
          members.append(YAMLNode.Member(key: name, position: position, value: member.node))
        }
      } else if isFlow, position == result.node.position.advanced(by: 1) {
        isTemplate = true
        report(YAMLSyntaxError.unquotedTemplate, at: result.node.position)
      } else {
        report("a key must be text; quote it if it starts with a bracket or '*'", at: position)
      }
    }
    for var member in inherited where lines.updateValue(member.position.line, forKey: ByteKey(member.key)) == nil {
      member.isInherited = true
      members.append(member)
    }
    if !isTemplate { result.node.content = .mapping(members) }
  }

  private mutating func members(toInheritFrom node: YAMLNode) -> [YAMLNode.Member] {
    node.asList.flatMap { source -> [YAMLNode.Member] in
      if source.text != nil || source.elements != nil {
        report("'<<' takes a mapping or a list of mappings, as in '<<: *base'", at: source.position)
      }
      return source.members ?? []
    }
  }

  private mutating func alias(_ name: String, at position: Position, depth: Int) throws(Stop) -> Measured? {
    guard let target = anchors[name] else {
      report("no anchor \(name.quoted) stands above this\(name.suggestion(among: anchors.keys.sorted()))", at: position)
      return nil
    }
    guard depth + target.height <= maxDepth else { throw tooDeep(at: position) }
    weightOfAliases += target.weight
    guard weightOfAliases <= Self.aliasLimit else {
      throw pastLimit("aliases expand to more than a million values", at: position)
    }
    return target
  }

  private mutating func apply(_ tag: String, to node: inout YAMLNode) {
    let core = "tag:yaml.org,2002:"
    switch tag.hasPrefix(core) ? tag.dropFirst(core.count) : tag[...] {
    case "str", "!": if let text = node.text { node.content = .scalar(text, .block) }
    case "int", "float", "bool", "null": if let text = node.text { node.content = .scalar(text, .plain) }
    case "seq", "map": break
    case _ where isData: break
    default:
      report("unknown tag \(tag.quoted); quote a value that starts with '!'", at: node.position)
      node.content = .unreadable
    }
  }

  /// To YAML a no-break space is a letter, so one that stands for a space changes the structure without an error.
  private mutating func checkForNoBreakSpace(in node: YAMLNode, isKey: Bool) {
    guard case .scalar(let text, .plain) = node.content, text.utf8.contains(0xA0) else { return }
    let word = text.unicodeScalars.prefix { $0 != "\u{A0}" }
    guard word.endIndex < text.endIndex, !word.contains(" "),
      word.isEmpty || word.last == ":" || word.elementsEqual("-".unicodeScalars)
    else { return }
    let before = node.position.file.line(node.position.line).unicodeScalars.prefix(node.position.column - 1)
    // In a value after its key, as in `title: Note: hello`, the space is meant.
    guard isKey || before.allSatisfy({ $0 == " " }) else { return }
    report(YAMLSyntaxError.noBreakSpace, at: node.position.advanced(by: word.count))
  }

  private mutating func report(_ message: String, at position: Position) {
    mistakes.append(YAMLMistake(message, at: position))
  }

  private mutating func pastLimit(_ message: String, at position: Position) -> Stop {
    mistakes.append(YAMLMistake(message, at: position, isLimit: true))
    return .reported
  }

  private mutating func tooDeep(at position: Position) -> Stop {
    pastLimit("values are nested more than \(maxDepth) deep", at: position)
  }
}
