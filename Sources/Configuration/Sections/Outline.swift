import Glibc
import Platform
import PluginKit

/// The top-level keys of a configuration, with those of every file that it includes merged in.
struct Outline {
  private let checker: Checker
  /// For each top-level key, the members of its mapping in all files.
  private var members: [String: [YAMLNode.Member]] = [:]
  private var positions: [String: [ByteKey: Position]] = [:]
  private var filesRead: Set<String> = []
  /// False if a file could not be read to its end, after which any name might seem unknown.
  private var isWhole = true

  init?(_ file: SourceFile, _ checker: Checker) {
    self.checker = checker
    filesRead.insert(Self.realPath(file.path))
    guard let root = checker.document(in: file) else { return nil }
    // An editor may empty a file for a moment while saving, which must not stop every feed.
    if root.isNull { checker.report("the file is empty; `scheduler init` writes a first one", at: root.position) }
    merge(root)
    guard isWhole else { return nil }
  }

  func entries(_ key: Key) -> [YAMLNode.Member] { members[key.name] ?? [] }

  func section(_ key: Key) -> Section? {
    guard let members = members[key.name], let position = members.first?.position else { return nil }
    return Section(YAMLNode(content: .mapping(members), position: position, end: position), keys: key.keys, checker)
  }

  private mutating func merge(_ root: YAMLNode) {
    let top = Section(root.withoutExtensions, keys: TopKey.all, checker)
    for key in TopKey.all where key.name != TopKey.schema.name && key.name != TopKey.include.name {
      for member in top.entries(key) {
        if let first = positions[key.name]?[ByteKey(member.key)] {
          checker.reportRepeated(member, first: first)
        } else {
          positions[key.name, default: [:]][ByteKey(member.key)] = member.position
          members[key.name, default: []].append(member)
        }
      }
    }
    for node in top[TopKey.include]?.asList ?? [] { include(node) }
  }

  private mutating func include(_ node: YAMLNode) {
    guard let written = checker.text(node) else {
      isWhole = false
      return
    }
    let pattern = written.hasPrefix("~/") ? checker.path(written, in: node) : written
    let glob = Glob(pattern)
    let folder = Path.folder(of: node.position.file.path)
    checker.watch(Path.join(folder, pattern))
    for path in glob.hasWildcard ? glob.paths(from: folder) : [Path.join(folder, pattern)] {
      guard filesRead.insert(Self.realPath(path)).inserted else { continue }
      if let root = checker.read(path, namedAt: node.position).flatMap(checker.document) {
        merge(root)
      } else {
        isWhole = false
      }
    }
  }

  private static func realPath(_ path: String) -> String {
    guard let resolved = realpath(path, nil) else { return path }
    defer { free(resolved) }
    return String(cString: resolved)
  }
}

extension Checker {
  func read(_ path: String, namedAt position: Position? = nil) -> SourceFile? {
    watch(path)
    do {
      return try SourceFile(reading: path)
    } catch {
      report(error.description, at: position)
      return nil
    }
  }

  func document(in file: SourceFile) -> YAMLNode? {
    let (root, mistakes) = YAMLComposer.document(in: file)
    report(mistakes)
    return root
  }
}

extension YAMLNode {
  /// Without the `x-…` keys, which are there to hold anchors.
  var withoutExtensions: YAMLNode {
    guard let members else { return self }
    let kept = members.filter { !["x-", "x_"].contains($0.key.prefix(2).lowercased()) }
    return YAMLNode(content: .mapping(kept), position: position, end: end)
  }
}
