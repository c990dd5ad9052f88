/// One key of a request: its name in JSON, its type, and the property that holds its value.
package struct RequestKey<Request> {
  package let name: String
  let isRequired: Bool
  /// False for a key that is newer than its request. A request that lacks it is then stored as it always was.
  var isStoredWhenNull = true
  /// Whether the error for an unknown key lists this one. A released request's error keeps its words when it gains a key.
  var isListedInErrors = true
  /// Sets the property from the given value, or from nil if the key is missing. Returns false if that gave no value.
  let read: (JSON?, inout Request) throws(Refusal) -> Bool
  let write: (Request) -> JSON?
  let fromQuery: ([String]) -> JSON

  package static func required<Value>(
    _ name: String, _ property: WritableKeyPath<Request, Value>, _ type: RequestValueType<Value>
  ) -> Self {
    Self(name: name, isRequired: true) { given, request throws(Refusal) in
      guard let value = try type.value(from: given, key: name) else { return false }
      request[keyPath: property] = value
      return true
    } write: {
      type.write($0[keyPath: property])
    } fromQuery: {
      type.fromQuery($0)
    }
  }

  /// A key that may be missing or null.
  package static func optional<Value>(
    _ name: String, _ property: WritableKeyPath<Request, Value?>, _ type: RequestValueType<Value>,
    isStoredWhenNull: Bool = true, isListedInErrors: Bool = true
  ) -> Self {
    Self(name: name, isRequired: false, isStoredWhenNull: isStoredWhenNull, isListedInErrors: isListedInErrors) {
      given, request throws(Refusal) in
      guard given != .null, let value = try type.value(from: given, key: name) else { return false }
      request[keyPath: property] = value
      return true
    } write: {
      $0[keyPath: property].map(type.write)
    } fromQuery: {
      type.fromQuery($0)
    }
  }
}

/// The type of a key's value, with its conversion from and to JSON.
package struct RequestValueType<Value> {
  /// What completes the message "KEY must be …".
  let expected: String
  let read: (JSON) -> Value?
  let write: (Value) -> JSON
  /// Turns the values of a URL's query parameter, which may be repeated or missing, into what `read` takes.
  var fromQuery: ([String]) -> JSON = { JSON($0.first) }

  package init(_ expected: String, read: @escaping (JSON) -> Value?, write: @escaping (Value) -> JSON) {
    self.expected = expected
    self.read = read
    self.write = write
  }

  /// Returns nil if the key is missing, or if it is null and null is not a value of this type.
  fileprivate func value(from given: JSON?, key: String) throws(Refusal) -> Value? {
    guard let given else { return nil }
    if let value = read(given) { return value }
    guard given.isNull else { throw .badRequest("\(key) must be \(expected)") }
    return nil
  }
}

extension RequestValueType<String> {
  package static var text: Self { Self("text", read: \.string, write: JSON.string) }
}

extension RequestValueType<Int> {
  package static var count: Self {
    var type = Self("a whole number, 0 or more", read: { $0.int.flatMap { $0 >= 0 ? $0 : nil } }, write: { JSON($0) })
    type.fromQuery = { values in
      guard let text = values.first, !text.isEmpty else { return .null }
      return Int(text).map { JSON($0) } ?? .string(text)
    }
    return type
  }
}

extension RequestValueType<Bool> {
  package static var flag: Self {
    var type = Self("true or false", read: \.bool, write: JSON.bool)
    type.fromQuery = { $0.first.map { Bool($0).map(JSON.bool) ?? .string($0) } ?? .null }
    return type
  }
}

extension RequestValueType<JSON> {
  package static var anyValue: Self { Self("a value", read: { Optional.some($0) }, write: { $0 }) }
}

extension RequestValueType<[String]> {
  static var streamNames: Self {
    let limit = 10_000
    var type = Self("a name or a list of up to \(limit) names") { given in
      let values = given.array ?? [given]
      let names = values.compactMap(\.string)
      return names.count == values.count && names.count <= limit ? names : nil
    } write: {
      .array($0.map(JSON.string))
    }
    type.fromQuery = { values in
      let names = values.flatMap { $0.split(separator: ",") }
      return names.isEmpty ? .null : .array(names.map { .string(String($0)) })
    }
    return type
  }
}
