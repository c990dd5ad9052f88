/// What plugins declare, as text for the terminal and tables for the docs.
package enum PluginReference {
  /// One line for each source, by name, and then one for each sink.
  package static func list(_ sources: [PluginType], _ sinks: [SinkType]) -> String {
    let width = (sources.map(\.name) + sinks.map(\.name)).map(\.count).max() ?? 0
    func lines(_ summaries: [(String, String)]) -> String {
      Dictionary(summaries) { _, last in last }.sorted { $0.key < $1.key }
        .map { $0.key + String(repeating: " ", count: width + 2 - $0.key.count) + $0.value + "\n" }.joined()
    }
    return lines(sources.map { ($0.name, $0.summary) }) + "\nSinks:\n" + lines(sinks.map { ($0.name, $0.summary) })
  }

  /// A plugin's defaults and options.
  package static func text(for plugin: PluginType) -> String {
    var lines = ["\(plugin.name): \(plugin.summary)", "", "Defaults:"]
    lines += defaults(of: plugin).map { "  \($0.name): \($0.value)" }
    return (lines + text(of: plugin.options, heading: "Options, under `with`:")).map { $0 + "\n" }.joined()
  }

  package static func text(for sink: SinkType) -> String {
    let lines = ["The sink \(sink.name): \(sink.summary)"] + text(of: sink.options, heading: "Options, beside `type`:")
    return lines.map { $0 + "\n" }.joined()
  }

  private static func text(of options: [OptionDeclaration], heading: String) -> [String] {
    var lines = ["", options.isEmpty ? "It has no options." : heading]
    for row in rows(options) {
      let facts = [row.type, row.isRequired ? "required" : nil, row.fallback.map { "default \($0)" }].compactMap { $0 }
      lines += ["  \(row.name) (\(facts.joined(separator: "; ")))"] + wrapped(row.help).map { "      " + $0 }
    }
    return lines
  }

  /// The same in Markdown: a line of defaults, and a table.
  package static func markdown(for plugin: PluginType) -> String {
    let defaults =
      "Defaults: " + defaults(of: plugin).map { "`\($0.name): \($0.value)`" }.joined(separator: ", ") + ".\n"
    guard !plugin.options.isEmpty else { return defaults + "\nIt has no options.\n" }
    return defaults + "\n" + table(of: plugin.options)
  }

  /// Options as a table in Markdown. The kinds of `auth` are left out, since they have a page of their own.
  package static func table(of options: [OptionDeclaration]) -> String {
    let cells = rows(options).filter { !$0.name.hasPrefix("auth.") }.map {
      ["`\($0.name)`", $0.type, $0.isRequired ? "required" : $0.fallback.map { "`\($0)`" } ?? "", $0.help]
    }
    let table = [["option", "type", "default", "meaning"], Array(repeating: "---", count: 4)] + cells
    return table.map { "| " + $0.map(escapingBars).joined(separator: " | ") + " |\n" }.joined()
  }

  private struct Row {
    let name: String
    let type: String
    let isRequired: Bool
    let fallback: String?
    let help: String
  }

  private static func defaults(of plugin: PluginType) -> [(name: String, value: String)] {
    let all = [
      ("every", plugin.every.readable), ("rate", plugin.budget?.rate?.description),
      ("quota", plugin.budget?.quota?.description), ("connections", plugin.budget?.connections?.description),
      ("watch", plugin.watch),
    ]
    return all.compactMap { name, value in value.map { (name, $0) } }
  }

  /// Each option, followed by those nested in it.
  private static func rows(_ options: [OptionDeclaration], under prefix: String = "") -> [Row] {
    options.flatMap { option in
      let endpoints =
        option.endpoints.isEmpty ? "" : " For \(option.endpoints.map { "`\($0)`" }.joined(separator: ", "))."
      let row = Row(
        name: prefix + option.name, type: option.shape.noun + (option.isSecret ? ", secret" : ""),
        isRequired: option.isRequired, fallback: option.shownDefault?.text, help: option.help + endpoints)
      // The `auth` of a login would repeat the other kinds.
      if option.name == "auth", !prefix.isEmpty { return [row] }
      return [row] + rows(option.shape.members, under: row.name + ".")
    }
  }

  private static func wrapped(_ text: String, width: Int = 72) -> [String] {
    text.split(separator: " ").reduce(into: []) { lines, word in
      if let last = lines.last, last.count + word.count < width {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word))
      }
    }
  }

  private static func escapingBars(_ cell: String) -> String { cell.map { $0 == "|" ? "\\|" : String($0) }.joined() }
}

extension OptionType.Shape {
  fileprivate var noun: String {
    switch self {
    case .text: "text"
    case .url: "URL"
    case .path: "path"
    case .integer(nil): "whole number"
    case .integer(let range?):
      range.upperBound == .max ? "\(range.lowerBound) or more" : "\(range.lowerBound) to \(range.upperBound)"
    case .number: "number"
    case .flag: "true or false"
    case .duration: "duration"
    case .size: "size"
    case .choice(let names): names.joined(separator: ", ")
    case .list(.json): "list"
    case .list(let element): "list of " + element.noun
    case .dictionary(let member): "mapping to " + member.noun
    case .mapping: "mapping"
    case .either(let scalar, let mapping): "\(scalar.noun), or a \(mapping.noun)"
    case .json: "any value"
    case .expression: "expression"
    case .perPage(let shape): shape.noun
    }
  }

  fileprivate var members: [OptionDeclaration] {
    switch self {
    case .mapping(let members): members
    case .either(_, let shape), .perPage(let shape), .list(let shape): shape.members
    default: []
    }
  }
}
