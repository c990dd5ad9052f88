import JSONValue
import Platform

/// The builtins of arrays and objects.
extension Builtin {
  static var collections: Table {
    let defined: KeyValuePairs = [
      "map/1": "[.[] | f]",
      "map_values/1": ".[] |= f",
      "add/0": "add(.[])",
      "add/1": "reduce f as $next (null; . + $next)",
      "first/0": ".[0]",
      "last/0": ".[-1]",
      "nth/1": "f as $place | .[$place]",
      "in/1": ". as $key | f | has($key)",
      "inside/1": ". as $part | f | contains($part)",
      "index/1": "indices(f) | .[0]",
      "rindex/1": "indices(f) | .[-1]",
      "with_entries/1": "to_entries | map(f) | from_entries",
      "transpose/0": ". as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])]",
      "INDEX/1": "INDEX(.[]; f)",
      "INDEX/2": "reduce f as $row ({}; .[$row | g | tostring] = $row)",
      "JOIN/2": "f as $table | map([., $table[g]])",
      "JOIN/3": "f as $table | g | [., $table[h]]",
      "JOIN/4": "JOIN(f; g; h) | i",
    ]
    let native: Table = [
      ("length/0", unary(length)),
      ("keys/0", unary { try keys(of: $0, sorted: true, $1) }),
      ("keys_unsorted/0", unary { try keys(of: $0, sorted: false, $1) }),
      ("has/1", binary(has)),
      (
        "contains/1",
        binary { whole, part, run in
          guard whole.rank == part.rank else { throw Failure(whole, part, "cannot have their containment checked") }
          return .bool(try contains(whole, part, run))
        }
      ),
      ("indices/1", binary(indices)),
      ("reverse/0", unary(reverse)),
      ("flatten/0", unary { try flatten($0, depth: .infinity, $1) }),
      (
        "flatten/1",
        binary { input, depth, run in
          guard try run.compare(depth, 0) >= 0 else { throw Failure("flatten depth must not be negative") }
          return try flatten(input, depth: depth.requireNumber(), run)
        }
      ),
      ("to_entries/0", unary(toEntries)),
      ("from_entries/0", unary(fromEntries)),
      (
        "walk/1",
        generator(isSingle: nil) { arguments, input, context, emit in
          try arguments[0].values(walkParts(of: input.value, arguments[0], context), context) { try emit(Traced($0)) }
        }
      ),
    ]
    return defined.map { ($0.key, .definition($0.value)) } + native + sorting
  }

  private static func length(of value: JSON, _ run: Run) throws -> JSON {
    switch value {
    case .null: return 0
    case .bool: throw Failure(value, "has no length")
    case .number(let number): return .number(number.double.sign == .minus ? number.negated : number)
    case .array(let elements): return JSON(elements.count)
    case .object(let object): return JSON(object.count)
    case .string(let text):
      try run.scan(bytes: text.utf8.count)
      return JSON(text.withBytes { $0.codePoints(in: 0..<$0.count) })
    }
  }

  private static func keys(of value: JSON, sorted: Bool, _ run: Run) throws -> JSON {
    guard let count = value.array?.count ?? value.object?.count else { throw Failure(value, "has no keys") }
    try run.allocate(elements: count + 2)
    guard let object = value.object else { return .array((0..<count).map { JSON($0) }) }
    return .array(try (sorted ? run.sortedMembers(object) : Array(object)).map { .string($0.key) })
  }

  private static func has(_ value: JSON, _ key: JSON, _ run: Run) throws -> JSON {
    switch (value, key) {
    case (.null, _): return false
    case (.object(let object), .string(let name)):
      try run.scan(bytes: name.utf8.count)
      return .bool(object.place(of: name) != nil)
    case (.array(let elements), .number(let index)):
      return .bool(index.double > -1 && index.double < Double(elements.count))
    default: throw Failure("Cannot check whether \(value.typeName) has a \(key.typeName) key")
    }
  }

  private static func contains(_ whole: JSON, _ part: JSON, _ run: Run) throws -> Bool {
    try run.step()
    switch (whole, part) {
    case (.object(let whole), .object(let part)):
      return try part.allSatisfy { key, value in try whole[key].map { try contains($0, value, run) } ?? false }
    case (.array(let whole), .array(let part)):
      return try part.allSatisfy { wanted in try whole.contains { try contains($0, wanted, run) } }
    case (.string(let whole), .string(let part)):
      try run.scan(bytes: whole.utf8.count + part.utf8.count + 16)
      return part.isEmpty || whole.withBytes { $0.firstIndex(ofRun: Bytes(part.utf8)) != nil }
    default: return try run.equal(whole, part)
    }
  }

  private static func indices(in whole: JSON, of part: JSON, _ run: Run) throws -> JSON {
    guard let text = whole.string, let wanted = part.string.map({ Bytes($0.utf8) }) else {
      return try run.value(in: whole, at: whole.array != nil && part.array == nil ? [part] : part)
    }
    try run.scan(bytes: text.utf8.count + wanted.count)
    return try text.withBytes { bytes in
      var found = [JSON]()
      var start = 0
      var counted = 0
      var codePoints = 0
      while !wanted.isEmpty, let place = bytes.firstIndex(ofRun: wanted, from: start) {
        try run.allocate(bytes: 64 + wanted.count)
        codePoints += bytes.codePoints(in: counted..<place)
        found.append(JSON(codePoints))
        counted = place
        start = place + 1
      }
      return .array(found)
    }
  }

  private static func reverse(_ value: JSON, _ run: Run) throws -> JSON {
    guard let elements = value.array else {
      return try length(of: value, run) == 0 ? [] : run.value(in: value, at: 0)
    }
    try run.allocate(elements: elements.count)
    return .array(elements.reversed())
  }

  private static func flatten(_ value: JSON, depth: Double, _ run: Run) throws -> JSON {
    var flat: [JSON] = []
    func add(_ elements: [JSON], depth: Double) throws {
      for element in elements {
        try run.step()
        if depth != 0, case .array(let inner) = element {
          try add(inner, depth: depth - 1)
        } else {
          try run.allocate(elements: 1)
          flat.append(element)
        }
      }
    }
    try add(value.elements(run), depth: depth)
    return .array(flat)
  }

  private static func toEntries(_ value: JSON, _ run: Run) throws -> JSON {
    let keys = try keys(of: value, sorted: false, run).elements(run)
    try run.allocate(members: keys.count * 2)
    let entries = try zip(keys, value.elements(run)).map { key, value in
      try run.nest(value, levels: 2)
      return JSON.object(JSONObject(distinct: [("key", key), ("value", value)]))
    }
    return .array(entries)
  }

  private static func fromEntries(_ entries: JSON, _ run: Run) throws -> JSON {
    var object = JSONObject()
    for entry in try entries.elements(run) {
      var key = try run.value(in: entry, at: "key")
      if !key.isTruthy { key = ["Key", "name"].lazy.map { entry[$0] }.first(where: \.isTruthy) ?? entry["Name"] }
      guard let name = key.string else { throw Failure("Cannot use \(key.described) as object key") }
      try run.allocate(bytes: 128 + name.utf8.count)
      object[name] = entry.object?["value"] ?? entry["Value"]
    }
    return .object(object)
  }

  /// The value with `change` applied to all that it holds, from the inside out.
  private static func walkParts(of value: JSON, _ change: Node, _ context: Context) throws -> JSON {
    try context.run.step()
    switch value {
    case .array(let elements):
      var changed: [JSON] = []
      for element in elements {
        try change.values(walkParts(of: element, change, context), context) {
          try context.run.allocate(elements: 1)
          try context.run.nest($0)
          changed.append($0)
        }
      }
      return .array(changed)
    case .object(let object):
      try context.run.allocate(members: object.count)
      var changed: [JSONObject.Member] = []
      for (key, member) in object {
        guard let new = try change.first(walkParts(of: member, change, context), context) else { continue }
        try context.run.nest(new)
        changed.append((key, new))
      }
      return .object(JSONObject(distinct: changed))
    default: return value
    }
  }
}
