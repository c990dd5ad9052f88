// The JSON forms of a request. All of them follow from its `keys`.

extension ControlRequest {
  package static var keyNames: [String] { keys.map(\.name) }
  package static var keyNamesInErrors: [String] { keys.filter(\.isListedInErrors).map(\.name) }

  /// Reads the request from the members of a JSON object. Members that are not among its keys are ignored.
  package init(members: JSONObject) throws(Refusal) {
    self.init()
    for key in Self.keys {
      let isGiven = try key.read(members[key.name], &self)
      guard isGiven || !key.isRequired else { throw .badRequest("\(Self.name) needs \(key.name)") }
    }
  }

  /// Reads the request from a URL's query. Parameters that are not among its keys are ignored.
  package init(query: Parameters) throws(Refusal) {
    var members = JSONObject()
    for key in Self.keys {
      let value = key.fromQuery(query.entries.filter { $0.name == key.name }.map(\.value))
      if !value.isNull { members[key.name] = value }
    }
    try self.init(members: members)
  }

  /// The request as a client sends it on the socket: `{"op": NAME, KEY: VALUE, …}`.
  package var socketJSON: JSON {
    var members: JSONObject = ["op": .string(Self.name)]
    for key in Self.keys { members[key.name] = key.write(self) }
    return .object(members)
  }

  /// The request as it is stored for another node: `[NAME, VALUE, …]`. This is part of the state's format.
  package var storedJSON: JSON {
    var keys = Self.keys
    while let last = keys.last, !last.isStoredWhenNull, last.write(self) == nil { keys.removeLast() }
    return .array([.string(Self.name)] + keys.map { $0.write(self) ?? .null })
  }
}

/// Reads a request's `storedJSON`. Returns nil for one that this release does not know.
package func controlRequest(stored json: JSON) -> (any ControlRequest)? {
  guard let elements = json.array, let type = controlRequests.first(where: { $0.name == json[0].string }) else {
    return nil
  }
  return try? type.init(members: JSONObject(zip(type.keyNames, elements.dropFirst()).map { ($0, $1) }))
}
