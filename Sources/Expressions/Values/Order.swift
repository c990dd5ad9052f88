import JSONValue

/// jq's order of values: null, false, true, numbers, strings, arrays, objects.
extension Run {
  /// Negative, zero or positive. NaN is less than any number, itself included.
  func compare(_ left: JSON, _ right: JSON) throws -> Int {
    try step()
    switch (left, right) {
    case (.number(.integer(let left)), .number(.integer(let right))): return left < right ? -1 : left == right ? 0 : 1
    case (.number(let left), .number(let right)):
      try spend(left.cost + right.cost)
      let first = left.double
      let second = right.double
      if first.isNaN || first < second { return -1 }
      if second.isNaN || first > second { return 1 }
      return abs(first) < 0x1p53 || left == right ? 0 : left < right ? -1 : 1
    case (.string(let left), .string(let right)):
      try spend(min(left.utf8.count, right.utf8.count) >> 8)
      return left.compareBytes(with: right)
    case (.array(let left), .array(let right)): return try compare(left, right)
    case (.object(let left), .object(let right)):
      if let order = try compareAlike(left, right) { return order }
      let first = try sortedMembers(left)
      let second = try sortedMembers(right)
      let order = try compare(first.map { .string($0.key) }, second.map { .string($0.key) })
      return order != 0 ? order : try compare(first.map(\.value), second.map(\.value))
    default: return left.rank - right.rank
    }
  }

  private func compare(_ left: [JSON], _ right: [JSON]) throws -> Int {
    for place in 0..<min(left.count, right.count) {
      let order = try compare(left[place], right[place])
      if order != 0 { return order }
    }
    return left.count - right.count
  }

  /// Objects with the same keys in the same places, as items of a list have, need no sorting. Nil for others.
  private func compareAlike(_ left: JSONObject, _ right: JSONObject) throws -> Int? {
    guard left.count == right.count else { return nil }
    for place in left.indices {
      try spend(1 + left[place].key.utf8.count >> 8)
      guard left[place].key.hasSameBytes(as: right[place].key) else { return nil }
    }
    var deciding: (key: String, order: Int)?
    for place in left.indices {
      if let deciding, deciding.key.compareBytes(with: left[place].key) < 0 { continue }
      let order = try compare(left[place].value, right[place].value)
      if order != 0 { deciding = (left[place].key, order) }
    }
    return deciding?.order ?? 0
  }

  func equal(_ left: JSON, _ right: JSON) throws -> Bool {
    switch (left, right) {
    case (.array(let left), .array(let right)):
      try step()
      return try left.count == right.count && left.indices.allSatisfy { try equal(left[$0], right[$0]) }
    case (.object(let left), .object(let right)):
      try step()
      return try left.count == right.count
        && left.allSatisfy { key, value in
          try scan(bytes: key.utf8.count)
          return try right[key].map { try equal(value, $0) } ?? false
        }
    default: return try compare(left, right) == 0
    }
  }

  func sortedMembers(_ object: JSONObject) throws -> [JSONObject.Member] {
    try spend(4)
    return try object.sorted {
      try spend(1 + $0.key.utf8.count >> 8)
      return $0.key.compareBytes(with: $1.key) < 0
    }
  }

  func sorted(_ elements: [JSON]) throws -> [JSON] {
    try allocate(elements: elements.count)
    return try elements.sorted { try compare($1, $0) > 0 }
  }

  /// The place of `wanted` in a sorted array; else -1 less the place where it would go.
  func search(_ sorted: [JSON], for wanted: JSON) throws -> Int {
    var low = 0
    var high = sorted.count
    while low < high {
      let middle = (low + high) / 2
      let order = try compare(wanted, sorted[middle])
      if order == 0 { return middle }
      if order < 0 { high = middle } else { low = middle + 1 }
    }
    return -1 - low
  }
}

extension JSON {
  var rank: Int {
    switch self {
    case .null: 0
    case .bool(let value): value ? 2 : 1
    case .number: 3
    case .string: 4
    case .array: 5
    case .object: 6
    }
  }
}
