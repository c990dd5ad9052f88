import Expressions
import Hashing
import Platform
import PluginKit

/// A text value after `${…}`. What a variable gave is kept apart, since it is never read as a template.
struct ExpandedText {
  var pieces: [(text: String, isWritten: Bool)] = []

  var joined: String { pieces.count == 1 ? pieces[0].text : pieces.map(\.text).joined() }
  var hasTemplate: Bool { pieces.contains { $0.isWritten && $0.text.holds("{{") } }
}

extension Checker {
  /// What a replay puts for a secret that is not there.
  static let replayedSecret = Secrets.standIn

  func readDotEnv(in folder: String) {
    let path = Path.join(folder, ".env")
    watch(path)
    // A folder of this name is a Python environment.
    guard Files.exists(path), !Files.exists(path + "/.") else { return }
    do {
      let dotEnv = DotEnv(try SourceFile(reading: path))
      report(dotEnv.mistakes)
      environment.merge(dotEnv.values) { fromEnvironment, _ in fromEnvironment }
    } catch {
      report(error.description, at: nil)
    }
  }

  /// A scalar's text with its references replaced.
  func expand(_ node: YAMLNode, isSecret: Bool = false) -> ExpandedText? {
    guard let text = node.text else {
      report(node, isNot: "a single value")
      return nil
    }
    guard text.holds("${") else { return ExpandedText(pieces: [(text, true)]) }
    do {
      return expand(try VariableText(text), in: node, isSecret: isSecret)
    } catch {
      report(
        "\(error.reference.quoted) is not ${NAME}, ${NAME:-default} or ${file:PATH}; write $${ for a plain ${",
        at: node.position)
      return nil
    }
  }

  /// A hash of a node's values after `${…}`. Layout, comments and the order of keys do not change it.
  func digest(of node: YAMLNode?) -> Digest {
    func meaning(_ node: YAMLNode) -> JSON {
      switch node.content {
      case .scalar(let text, _):
        .string((node.json.string == nil ? "=" : "'") + ((text.holds("${") ? expand(node)?.joined : nil) ?? text))
      case .list(let elements): .array(elements.map(meaning))
      case .mapping(let members): .object(JSONObject(distinct: members.map { ($0.key, meaning($0.value)) }))
      case .unreadable: .null
      }
    }
    return Digest(of: forgivingUnset { node.map(meaning) ?? .null }.result)
  }

  private func expand(_ text: VariableText, in node: YAMLNode, isSecret: Bool) -> ExpandedText? {
    let values = text.parts.map { part -> (text: String, isWritten: Bool)? in
      switch part {
      case .written(let text): (text, true)
      case .variable(let name, let fallback):
        value(of: name, else: fallback, in: node, isSecret: isSecret).map { ($0, false) }
      case .file(let path):
        expand(path, in: node, isSecret: false).flatMap { content(of: $0.joined, in: node) }.map { ($0, false) }
      }
    }
    let pieces = values.compactMap { $0 }
    return pieces.count == values.count ? ExpandedText(pieces: pieces) : nil
  }

  private func value(of name: String, else fallback: VariableText?, in node: YAMLNode, isSecret: Bool) -> String? {
    let secrecy = Secrecy(name: name)
    var value = environment[name]
    if value?.isEmpty ?? true, let fallback {
      guard let expanded = expand(fallback, in: node, isSecret: isSecret) else { return nil }
      value = expanded.joined
    } else if value?.isEmpty ?? true, isSecret || secrecy != nil {
      // `KEY=` in a .env that was copied from a sample is a key that is still missing.
      if isReplay { value = Self.replayedSecret } else if isForgiving { value = nil }
    }
    guard let value else {
      let near = nearestName(to: name, among: environment.keys.filter { $0 != name }.sorted())
      let advice = near.map { "did you mean \($0)?" } ?? "set it in the environment or in .env"
      let position = node.position(of: "${" + name)
      report(Unset(name: name, diagnostic: Diagnostic("the variable \(name) is not set; \(advice)", at: position)))
      return nil
    }
    if let secrecy { keep(secret: value, as: secrecy) }
    return value
  }

  private func content(of written: String, in node: YAMLNode) -> String? {
    let path = self.path(written, in: node)
    watch(path)
    var text = Self.replayedSecret
    do {
      text = SourceFile(path: path, bytes: try Files.read(path, limit: 1 << 20)).bytes.text
      if text.last?.isNewline == true { text.removeLast() }
    } catch {
      if !isReplay {
        let diagnostic = Diagnostic(error.description, at: node.position(of: "${file:"))
        report(Unset(name: "${file:\(written)}", diagnostic: diagnostic))
        return nil
      }
    }
    keep(secret: text)
    return text
  }

  /// A path as seen from the file that holds it, or from the home folder after `~/`.
  func path(_ written: String, in node: YAMLNode) -> String {
    if written.hasPrefix("~/"), let home = environment["HOME"] { return Path.join(home, String(written.dropFirst(2))) }
    return Path.join(node.position.file.folder, written)
  }
}

extension YAMLNode {
  /// Where a run of a scalar's text first stands.
  func position(of run: String) -> Position {
    position(ofByte: Bytes((text ?? "").utf8).firstIndex(ofRun: Bytes(run.utf8)) ?? 0)
  }

  /// Where a byte of a scalar's text stands; the scalar's start if folding or escapes have moved it.
  func position(ofByte offset: Int) -> Position {
    guard case .scalar(let text, let style) = content else { return position }
    let before = Bytes(text.utf8.prefix(offset)).text.unicodeScalars
    if position.line == end.line {
      let quotes = style == .quoted ? 1 : 0
      let isVerbatim = end.column - position.column == text.unicodeScalars.count + 2 * quotes
      return isVerbatim ? position.advanced(by: quotes + before.count) : position
    }
    // In a `|` block, each line of the text is the end of a line of the file.
    let row = before.count { $0 == "\n" }
    let written = text.split(separator: "\n", omittingEmptySubsequences: false).dropFirst(row).first ?? ""
    guard style == .block, !written.isEmpty, let line = position.file.lines().dropFirst(position.line + row).first,
      line.hasSuffix(written)
    else { return position }
    let indent = line.unicodeScalars.count - written.unicodeScalars.count
    let column = indent + before.reversed().prefix { $0 != "\n" }.count + 1
    return Position(file: position.file, line: position.line + row + 1, column: column)
  }
}
