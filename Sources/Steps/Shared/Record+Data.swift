extension Record {
  /// A copy of the record with one more member in its `data`.
  func adding(_ value: JSON, as name: String) -> Record {
    var data = self[.data].object ?? [:]
    data[name] = value
    var copy = self
    copy[.data] = .object(data)
    return copy
  }
}
