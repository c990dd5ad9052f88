extension Record {
  /// A list with `{path, from, to}` for every leaf that differs in the fields from `title` to `data`.
  ///
  /// If the list would be too long, each of those fields counts as one leaf.
  package func diff(from old: Record) -> JSON {
    let fields = Field.allCases[Field.title.rawValue...]
    var leaves = DifferingLeaves()
    for field in fields { leaves.compare(old[field], self[field], under: field.name) }
    guard leaves.isOverLimit else { return .array(leaves.entries) }
    return .array(fields.filter { old[$0] != self[$0] }.map { diffEntry(path: $0.name, from: old[$0], to: self[$0]) })
  }
}

/// Walks two values side by side. A list is one leaf, and an absent member is null.
private struct DifferingLeaves {
  private static let mostEntries = 10_000
  /// Each path repeats the keys above it, so the paths could otherwise be far larger than the record.
  private static let mostBytesOfPaths = 1 << 20

  private(set) var entries: [JSON] = []
  private var keys: [String] = []
  private var bytesOfPaths = 0

  var isOverLimit: Bool { entries.count > Self.mostEntries || bytesOfPaths > Self.mostBytesOfPaths }

  mutating func compare(_ old: JSON, _ new: JSON, under key: String) {
    guard !isOverLimit else { return }
    keys.append(key)
    defer { keys.removeLast() }
    if let before = Self.members(of: old), let after = Self.members(of: new), !before.isEmpty || !after.isEmpty {
      for (key, value) in after { compare(before[key] ?? .null, value, under: key) }
      for (key, value) in before where after.place(of: key) == nil { compare(value, .null, under: key) }
    } else if old != new {
      let path = keys.joined(separator: ".")
      bytesOfPaths += path.utf8.count
      entries.append(diffEntry(path: path, from: old, to: new))
    }
  }

  private static func members(of value: JSON) -> JSONObject? { value.isNull ? JSONObject() : value.object }
}

private func diffEntry(path: String, from old: JSON, to new: JSON) -> JSON {
  var entry: JSONObject = ["path": .string(path), "from": old, "to": new]
  if let before = old.string, let after = new.string, let lines = LineDiff.lines(from: before, to: after) {
    entry["lines"] = .array(lines.map(JSON.string))
  }
  return .object(entry)
}
