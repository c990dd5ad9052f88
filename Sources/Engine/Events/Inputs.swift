import Configuration
import Platform
import Store

/// The values that other tools set. They live in the store alone.
struct Inputs {
  fileprivate struct Stored {
    var value: JSON
    /// The value in the configuration. Editing it counts as setting it.
    var initial: JSON
    /// The streams that have had the value. One that is added later gets it then, or it would wait for a `set`.
    var readers: [String]
  }

  unowned let session: Session

  var status: JSON {
    .object(JSONObject(session.configuration.inputs.map { ($0.name, read($0.name)?.value ?? $0.initial) }))
  }

  func start() {
    for input in session.configuration.inputs where session.share.owns(name: input.name) {
      let readers = session.configuration.streams.filter { $0.sources.contains(input.name) }.map(\.name)
      guard var stored = read(input.name), stored.initial == session.log.secrets.masked(input.initial) else {
        write(Stored(value: input.initial, initial: input.initial, readers: readers), as: input.name)
        if !input.initial.isNull { session.publish(record(input.name, input.initial), from: input.name) }
        continue
      }
      guard stored.readers != readers else { continue }
      let newcomers = Set(readers).subtracting(stored.readers)
      stored.readers = readers
      write(stored, as: input.name)
      if !stored.value.isNull {
        session.graph.send(record(input.name, stored.value), from: input.name, only: newcomers)
      }
    }
  }

  func set(_ name: String, to value: JSON) {
    guard var stored = read(name) else { return }
    stored.value = value
    write(stored, as: name)
    session.publish(record(name, value), from: name)
  }

  /// Forgets an input's value; or, for a stream's name, that it has had the inputs' values.
  static func forget(_ name: String, in bufferedStore: BufferedStore) {
    bufferedStore.remove(Tables.inputs, Bytes(name.utf8))
    bufferedStore.forEachRow(of: Tables.inputs) { key, row in
      var stored = Stored(row.value)
      stored.readers.removeAll { $0 == name }
      bufferedStore.put(Tables.inputs, key, Row(stored.bytes))
    }
  }

  private func record(_ name: String, _ value: JSON) -> Record {
    let item = Item(kind: "input", id: name, data: [name: session.log.secrets.masked(value)])
    return Record(item, feed: name, plugin: nil, fetchedAt: session.now.iso8601Milliseconds)
  }

  private func read(_ name: String) -> Stored? {
    session.bufferedStore.row(Tables.inputs, Bytes(name.utf8)).map { Stored($0.value) }
  }

  private func write(_ stored: Stored, as name: String) {
    let secrets = session.log.secrets
    let masked = Stored(
      value: secrets.masked(stored.value), initial: secrets.masked(stored.initial), readers: stored.readers)
    session.bufferedStore.put(Tables.inputs, Bytes(name.utf8), Row(masked.bytes))
  }
}

extension Inputs.Stored {
  fileprivate init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    self.init(value: reader.json(), initial: reader.json(), readers: reader.json().array?.compactMap(\.string) ?? [])
  }

  fileprivate var bytes: Bytes {
    var bytes = Bytes()
    for json in [value, initial, .array(readers.map(JSON.string))] { bytes.append(json: json) }
    return bytes
  }
}
