import JSONValue

/// Reading, changing and deleting the parts of a value.
extension Run {
  /// `base[key]`
  func value(in base: JSON, at key: JSON) throws -> JSON {
    switch (base, key) {
    case (.object(let object), .string(let name)):
      try scan(bytes: name.utf8.count)
      return object[name] ?? .null
    case (.array(let elements), .number(let number)):
      guard let place = try place(number, among: elements.count), elements.indices.contains(place) else { return .null }
      return elements[place]
    case (.null, .string), (.null, .number), (.null, .object): return .null
    case (.array(let elements), .object(let bounds)):
      let range = try slice(bounds, of: elements.count)
      try allocate(elements: range.count)
      return .array(Array(elements[range]))
    case (.string(let text), .object(let bounds)): return try slice(bounds, of: text)
    case (.array(let elements), .array(let wanted)):
      guard !wanted.isEmpty, wanted.count <= elements.count else { return [] }
      let places = try (0...elements.count - wanted.count).filter { start in
        try wanted.indices.allSatisfy { try equal(elements[start + $0], wanted[$0]) }
      }
      try allocate(elements: places.count)
      return .array(places.map { JSON($0) })
    default: throw Failure(indexing: base, with: key)
    }
  }

  /// Counts a negative index from the end. Nil for NaN.
  private func place(_ index: JSONNumber, among count: Int) throws -> Int? {
    try spend(index.cost)
    let double = index.double
    guard !double.isNaN else { return nil }
    let place = Int(saturating: double)
    return place < 0 ? place + count : place
  }

  private func slice(_ bounds: JSONObject, of count: Int) throws -> Range<Int> {
    func bound(_ name: String, default standard: Int) throws -> Double {
      guard let given = bounds[name], given.isNull || given.number != nil else {
        throw Failure("Array/string slice indices must be integers")
      }
      try spend(given.cost)
      guard let place = given.double, !place.isNaN else { return Double(standard) }
      return min(max(place < 0 ? place + Double(count) : place, 0), Double(count))
    }
    let start = Int(try bound("start", default: 0))
    return start..<max(start, Int(try bound("end", default: count).rounded(.up)))
  }

  private func slice(_ bounds: JSONObject, of text: String) throws -> JSON {
    try text.withBytes { bytes in
      // Only a bound that counts from the end needs the length in code points.
      let countsBack = bounds.contains { ($0.value.double ?? 0) < 0 }
      let range = try slice(bounds, of: countsBack ? bytes.codePoints(in: 0..<bytes.count) : bytes.count)
      let start = bytes.place(range.lowerBound, after: 0)
      let end = bytes.place(range.count, after: start)
      try scan(bytes: countsBack ? bytes.count : end)
      return try string(bytes, start..<end)
    }
  }

  /// Lets `edit` change an array, or null as an empty one, and counts the copy if it had to make one.
  func editArray<Result>(_ value: inout JSON, _ edit: (inout [JSON]) throws -> Result) throws -> Result {
    var elements = value.take().array ?? []
    let count = elements.count
    let before = elements.withUnsafeBufferPointer { $0.baseAddress }
    let result = try edit(&elements)
    if elements.withUnsafeBufferPointer({ $0.baseAddress }) != before { try allocate(elements: count) }
    value = .array(elements)
    return result
  }

  func editObject<Result>(_ value: inout JSON, _ edit: (inout JSONObject) throws -> Result) throws -> Result {
    var object = value.take().object ?? [:]
    let count = object.count
    let before = object.storageAddress
    let result = try edit(&object)
    if object.storageAddress != before { try allocate(members: count) }
    value = .object(object)
    return result
  }

  /// Lets `body` change what lies at `path`. A missing part is made only if `body` returns true, as this then does.
  @discardableResult
  func change(_ value: inout JSON, at path: ArraySlice<JSON>, _ body: (inout JSON) throws -> Bool) throws -> Bool {
    guard let key = path.first else { return try body(&value) }
    try step()
    let rest = path.dropFirst()
    if case .string(let name) = key, let place = value.object?.place(of: name) {
      try scan(bytes: name.utf8.count)
      return try editObject(&value) { try change(&$0[valueAt: place], at: rest, body) }
    }
    if case .number(let index) = key, let count = value.array?.count, let place = try place(index, among: count),
      (0..<count).contains(place)
    {
      return try editArray(&value) { try change(&$0[place], at: rest, body) }
    }
    var part = try self.value(in: value, at: key)
    guard try change(&part, at: rest, body) else { return false }
    try insert(part, into: &value, at: key)
    return true
  }

  private func insert(_ part: JSON, into value: inout JSON, at key: JSON) throws {
    switch key {
    case .string(let name):
      try allocate(members: 1)
      try editObject(&value) { $0[name] = part }
    case .number(let index):
      let count = value.array?.count ?? 0
      guard let place = try place(index, among: count) else { throw Failure("Cannot set array element at NaN index") }
      guard place >= 0 else { throw Failure("Out of bounds negative array index") }
      guard place < 1 << 29 else { throw Failure("Array index too large") }
      try allocate(elements: place - count + 1)
      try editArray(&value) {
        $0 += repeatElement(.null, count: place - count)
        $0.append(part)
      }
    case .object(let bounds):
      guard value.string == nil else { throw Failure("Cannot update string slices") }
      guard let elements = part.array else { throw Failure("A slice of an array can only be assigned another array") }
      let count = value.array?.count ?? 0
      let range = try slice(bounds, of: count)
      try allocate(elements: elements.count)
      try scan(bytes: count - range.upperBound)
      try editArray(&value) { $0.replaceSubrange(range, with: elements) }
    default: throw Failure("Cannot update field at \(key.typeName) index of \(value.typeName)")
    }
  }

  /// Deletes all the paths at once, so that no deletion shifts the place of another.
  func delete(_ paths: [[JSON]], from value: inout JSON) throws {
    if paths.contains(where: \.isEmpty) {
      value = .null
      return
    }
    let sorted = try paths.sorted { try compare(.array($1), .array($0)) > 0 }
    try delete(sorted[...], level: 0, from: &value)
  }

  private func delete(_ paths: ArraySlice<[JSON]>, level: Int, from value: inout JSON) throws {
    try step()
    var rest = paths
    var keys = [JSON]()
    while let first = rest.first {
      let key = first[level]
      let group = rest.prefix(try rest.dropFirst().prefix { try equal($0[level], key) }.count + 1)
      rest = rest.dropFirst(group.count)
      if group.contains(where: { $0.count == level + 1 }) {
        keys.append(key)
      } else if try !self.value(in: value, at: key).isNull {
        try change(&value, at: [key]) { part in
          try delete(group, level: level + 1, from: &part)
          return true
        }
      }
    }
    if !keys.isEmpty { try remove(keys, from: &value) }
  }

  private func remove(_ keys: [JSON], from value: inout JSON) throws {
    switch value {
    case .null: return
    case .object(let object):
      var stays = [Bool](repeating: true, count: object.count)
      for key in keys {
        guard let name = key.string else { throw Failure("Cannot delete \(key.typeName) field of object") }
        if let place = object.place(of: name) { stays[place] = false }
      }
      try allocate(members: object.count)
      value = .object(JSONObject(distinct: object.indices.filter { stays[$0] }.map { object[$0] }))
    case .array(let elements):
      var stays = [Bool](repeating: true, count: elements.count)
      for key in keys {
        if case .number(let index) = key {
          if let place = try place(index, among: stays.count), stays.indices.contains(place) { stays[place] = false }
        } else if case .object(let bounds) = key {
          let range = try slice(bounds, of: stays.count)
          try scan(bytes: range.count)
          for place in range { stays[place] = false }
        } else {
          throw Failure("Cannot delete \(key.typeName) element of array")
        }
      }
      try allocate(elements: elements.count)
      value = .array(elements.indices.filter { stays[$0] }.map { elements[$0] })
    default: throw Failure("Cannot delete fields from \(value.typeName)")
    }
  }
}

extension Failure {
  fileprivate init(indexing base: JSON, with key: JSON) {
    self.init("Cannot index \(base.typeName) with \(key.described)")
  }
}
