import JSONValue

/// The builtins that put an array in order, by its elements or by a key for each.
extension Builtin {
  private typealias Ordering = @Sendable (_ elements: [JSON], _ keys: [JSON], _ run: Run) throws -> JSON

  static var sorting: Table {
    let sort: Ordering = { elements, keys, run in .array(try order(of: keys, run).map { elements[$0] }) }
    let unique: Ordering = { elements, keys, run in
      .array(try groups(of: keys, run).map { elements[$0[$0.startIndex]] })
    }
    let group: Ordering = { elements, keys, run in
      try run.nest(.array(elements))
      return .array(try groups(of: keys, run).map { .array($0.map { elements[$0] }) })
    }
    let least: Ordering = { elements, keys, run in
      try keys.indices.min { try run.compare(keys[$0], keys[$1]) < 0 }.map { elements[$0] } ?? .null
    }
    let greatest: Ordering = { elements, keys, run in
      try keys.indices.min { try run.compare(keys[$0], keys[$1]) >= 0 }.map { elements[$0] } ?? .null
    }
    return [
      ("sort/0", ordered(sort)), ("sort_by/1", ordered(sort)),
      ("unique/0", ordered(unique)), ("unique_by/1", ordered(unique)),
      ("min/0", ordered(least)), ("min_by/1", ordered(least)),
      ("max/0", ordered(greatest)), ("max_by/1", ordered(greatest)),
      ("group_by/1", ordered(group)),
      (
        "bsearch/1",
        binary { input, wanted, run in
          guard let elements = input.array else { throw Failure(input, "cannot be searched from") }
          return JSON(try run.search(elements, for: wanted))
        }
      ),
    ]
  }

  private static func ordered(_ ordering: @escaping Ordering) -> Builtin {
    generator(isSingle: true) { arguments, input, context, emit in
      guard let elements = input.value.array else {
        throw Failure(input.value, "cannot be sorted, as it is not an array")
      }
      let byKey = try arguments.isEmpty ? elements : keys(of: elements, by: arguments[0], context)
      try emit(Traced(ordering(elements, byKey, context.run)))
    }
  }

  /// An element's key is the array of all results. Where each has exactly one, that alone orders them the same.
  private static func keys(of elements: [JSON], by key: Node, _ context: Context) throws -> [JSON] {
    try context.run.allocate(elements: elements.count)
    guard key.isSingle else { return try elements.map { .array(try key.collect($0, context)) } }
    let keys = try elements.map { try key.one($0, context) }
    let present = keys.compactMap { $0 }
    return present.count == keys.count ? present : keys.map { .array($0.map { [$0] } ?? []) }
  }

  /// The places of the keys from least to greatest; equal ones stay in their order.
  private static func order(of keys: [JSON], _ run: Run) throws -> [Int] {
    try run.allocate(elements: keys.count + 4)
    // A fraction that is kept as text would be parsed at each comparison.
    let keys = try keys.map { key in
      guard case .number(let number) = key, case .literal = number, number.longDigits == nil else { return key }
      try run.spend(number.cost)
      return JSON(number.double)
    }
    return try keys.indices.sorted { try run.compare(keys[$1], keys[$0]) > 0 }
  }

  private static func groups(of keys: [JSON], _ run: Run) throws -> [ArraySlice<Int>] {
    let order = try order(of: keys, run)
    var groups = [ArraySlice<Int>]()
    var start = 0
    for end in order.indices where try end + 1 == order.count || !run.equal(keys[order[end]], keys[order[end + 1]]) {
      try run.allocate(elements: 2)
      groups.append(order[start...end])
      start = end + 1
    }
    return groups
  }
}
