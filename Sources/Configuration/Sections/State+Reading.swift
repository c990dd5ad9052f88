import Platform
import PluginKit

extension StateDefinition {
  init(_ section: Section?, folder: String) {
    self.init()
    location = .folder(Path.join(folder, ".scheduler"))
    guard let section else { return }
    let checker = section.checker
    keep = section.duration(StateKey.keep) ?? keep
    maxSize = section.size(StateKey.maxSize) ?? maxSize
    if let node = section[StateKey.path], let path = checker.text(node) {
      if path.isEmpty { checker.report(node, isNot: "a folder, or none") }
      location = path.looseName == "none" ? .nowhere : .folder(checker.path(path, in: node))
    }
    guard let node = section[StateKey.url], let url = checker.text(node) else { return }
    if section[StateKey.path] != nil {
      checker.report(
        "give 'path' or 'url', not both", at: section.written(of: [StateKey.path, StateKey.url]).last?.position)
    }
    if !url.hasPrefix("postgresql://"), !url.hasPrefix("postgres://") {
      checker.report("expected a URL that starts with postgresql://", at: node.position)
    }
    checker.keepSecrets(ofURL: url)
    location = .postgres(url: url)
  }
}

extension Limits {
  init(_ section: Section?) {
    self.init()
    guard let section else { return }
    connections = section.integer(LimitKey.connections) ?? connections
    bodySize = section.size(LimitKey.bodySize) ?? bodySize
    depth = section.integer(LimitKey.depth) ?? depth
    let checker = section.checker
    let hosts = (section[LimitKey.allowPrivate]?.asList ?? []).compactMap { node in
      checker.text(node).flatMap { checker.hostPattern($0, at: node.position) }
    }
    allowPrivate = hosts == ["true"] ? .all : .only(hosts == ["false"] ? [] : hosts)
  }
}
