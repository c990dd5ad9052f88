import Expressions
import Platform
import PluginKit
import PostgresStore

extension SQLSink {
  package struct Options: PluginOptions {
    @Option("`sqlite:PATH`, or a `postgresql://` URL.") var url: Address
    @Option("The table's name. It is made if it is missing.") var table: String
    @Option("`mirror` keeps one row for each key; `append` adds a row for each record.") var mode = Mode.mirror
    @Option("An expression for each column. By default, a record's fields.") var columns: Columns?
    @Option("The columns that identify a row. By default stream, feed, each and id.") var key: [String]?

    package init() {}
  }

  enum Mode: String, OptionChoice {
    case mirror, append
  }

  enum Address: OptionValue {
    case sqlite(path: String)
    case postgres(url: String)

    static var optionType: OptionType { OptionType(.text) }

    /// A message never repeats the address, which may hold a password.
    static func read(_ input: OptionInput) throws(OptionError) -> Address? {
      guard let written = try input.json().text else { return nil }
      if PostgresClient.isValid(url: written) { return .postgres(url: written) }
      guard !written.hasPrefix("postgres") else {
        throw OptionError(
          "it is no URL like postgresql://USER:PASSWORD@HOST:5432/DATABASE; "
            + "within its parts, write @ as %40, / as %2F and % as %25")
      }
      let path = ["sqlite://", "sqlite:"].first(where: written.hasPrefix).map { String(written.dropFirst($0.count)) }
      guard let path, !path.isEmpty, !path.hasSuffix("/") else {
        throw OptionError("a database is named as sqlite:PATH or postgresql://USER@HOST/DATABASE")
      }
      if path.hasPrefix("~/"), let home = input.scope.variables[OptionInput.homeVariable]?.string {
        return .sqlite(path: Path.join(home, String(path.dropFirst(2))))
      }
      return .sqlite(path: Path.join(input.folder, path))
    }
  }

  struct Columns: OptionValue {
    let all: [(name: String, expression: Expression)]

    static var optionType: OptionType { OptionType(.dictionary(.expression(variables: []))) }

    static func read(_ input: OptionInput) throws(OptionError) -> Columns? {
      guard case .mapping(let members) = input.setting else {
        throw OptionError("give each column an expression, as in {name: .title}")
      }
      return Columns(
        all: try members.map { member throws(OptionError) in
          guard case .expression(let expression) = member.value else {
            throw OptionError("the column \(member.key.quoted) needs an expression, such as .title")
          }
          return (name: member.key, expression: expression)
        })
    }
  }

  package static func mistakes(in options: Options) -> [OptionMistake] {
    var mistakes: [OptionMistake] = []
    let names = RowMaker(options).columns
    if let problem = problem(ofTable: options.table) ?? problem(ofName: options.table, at: options.url) {
      mistakes.append(OptionMistake(problem, at: .value("table")))
    }
    var seen: Set<String> = []
    for name in names {
      let repeated = seen.insert(name.lowercased()).inserted ? nil : "two columns are named \(name.quoted)"
      guard let problem = problem(ofName: name, at: options.url) ?? repeated else { continue }
      mistakes.append(OptionMistake(problem, at: .key("columns." + name)))
    }
    if options.mode == .mirror, options.key?.isEmpty ?? (options.columns != nil) {
      let message = "a mirror needs 'key', the columns that identify a row; or write 'mode: append'"
      mistakes.append(OptionMistake(message, at: .key(options.key == nil ? "columns" : "key")))
    }
    for name in options.key ?? [] where !names.contains(name) {
      let message = "there is no column \(name.quoted)\(name.suggestion(among: names))"
      mistakes.append(OptionMistake(message, at: .value("key")))
    }
    return mistakes
  }

  package static func mirror(of options: Options) -> SinkMirror? {
    guard options.mode == .mirror else { return nil }
    let maker = RowMaker(options)
    return SinkMirror(keyHoldsFeed: maker.keyDepends(on: "feed"), keyHoldsStream: maker.keyDepends(on: "stream"))
  }

  private static func problem(ofTable name: String) -> String? {
    if name.holds("{{") { return "'table' takes no template; give each table a sink of its own" }
    return name.lowercased() == StoredPlace.tableName ? "the sink keeps its place in \(name.quoted)" : nil
  }

  private static func problem(ofName name: String, at address: Address) -> String? {
    if name.isEmpty || name.utf8.contains(0) { return "a name cannot be empty or hold a NUL character" }
    if case .postgres = address, name.utf8.count > 63 { return "PostgreSQL takes names of at most 63 bytes" }
    return nil
  }
}
