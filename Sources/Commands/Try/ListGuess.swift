import Configuration
import Expressions

/// Guesses where in a reply the items are.
struct ListGuess {
  private static let columnKeys = ["columns", "columnnames", "cols", "fields", "header", "headers"]

  /// The keys that lead to the list.
  let path: [String]
  /// What to write after `items`. It turns rows that are lists into mappings.
  private(set) var expression: String
  private(set) var items: [JSON]

  /// Takes the list with the most in it. Nil if the reply is better read as one item.
  init?(in body: JSON) {
    let lists = body.nestedValues(depth: 5).compactMap { path, value in value.array.map { (path: path, items: $0) } }
    // A mapping with one short list among many values, such as a weather report, is itself the item.
    let hasManyValues = body.object?.count { $0.value.array == nil } ?? 0 >= 8
    let candidates = lists.filter { Self.size(of: $0.items) > 0 && ($0.items.count > 1 || !hasManyValues) }
    // Descriptions of columns may hold more values than a short table does.
    let table = candidates.first { Self.namesBeside(rows: $0.items, at: $0.path, in: body) != nil }
    let largest = candidates.max { Self.size(of: $0.items) < Self.size(of: $1.items) }
    let named = lists.first { $0.path.isEmpty || ["items", "results", "data"].contains($0.path.last) }
    guard let list = table ?? largest ?? named else { return nil }
    path = list.path
    items = list.items
    expression = path.jqPath
    nameColumns(in: body)
  }

  private mutating func nameColumns(in body: JSON) {
    guard let first = items.first?.array, items.allSatisfy({ $0.array != nil }) else { return }
    var rows = path.jqPath
    var names = JSON.array(first.indices.map { .string("column\($0 + 1)") }).description
    if let beside = Self.namesBeside(rows: items, at: path, in: body) {
      names = beside
    } else if Self.isHeader(first, above: items.dropFirst()) {
      names = rows + "[0]"
      rows += "[1:]"
    }
    let source =
      "\(names) as $names | \(rows) | map([$names, .] | transpose | map({key: .[0], value: .[1]}) | from_entries)"
    guard let mappings = try? Expression(source).first(body, in: Scope(now: Instant.now)).array else { return }
    expression = source
    items = mappings
  }

  /// An expression for the names of the columns, where the reply lists them apart from the rows.
  private static func namesBeside(rows: [JSON], at rowsPath: [String], in body: JSON) -> String? {
    guard let width = rows.first?.array?.count else { return nil }
    for (path, value) in body.nestedValues(depth: rowsPath.count + 1) {
      guard columnKeys.contains(path.last?.looseName ?? ""), let columns = value.array, columns.count == width else {
        continue
      }
      if columns.allSatisfy({ $0.string != nil }) { return path.jqPath }
      if columns.allSatisfy({ $0["name"].string != nil }) { return "[\(path.jqPath)[].name]" }
    }
    return nil
  }

  /// Whether a row is all words, while a column below it holds only numbers.
  private static func isHeader(_ row: [JSON], above rest: ArraySlice<JSON>) -> Bool {
    func isNumber(_ cell: JSON) -> Bool { cell.text.flatMap(Double.init) != nil }
    return !rest.isEmpty && row.allSatisfy { $0.string != nil && !isNumber($0) }
      && row.indices.contains { column in rest.allSatisfy { isNumber($0[column]) } }
  }

  private static func size(of items: [JSON]) -> Int {
    items.reduce(0) { $0 + ($1.object?.count ?? $1.array?.count ?? 0) }
  }
}

extension JSON {
  /// This value and those in its mappings, the shallow ones first.
  func nestedValues(depth: Int) -> [(path: [String], value: JSON)] {
    let levels = sequence(first: [(path: [String](), value: self)]) { level in
      level.prefix(1000).flatMap { path, value in
        (value.object ?? JSONObject()).prefix(1000).map { (path + [$0.key], $0.value) }
      }
    }
    return Array(levels.prefix(depth + 1).joined())
  }
}
