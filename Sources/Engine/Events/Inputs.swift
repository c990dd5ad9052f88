import Configuration
import Platform
import Store

/// The values that other tools set. They are kept only in the store, not in memory.
final class Inputs {
  fileprivate struct Stored {
    var value: JSON
    /// The value in the configuration. Editing it counts as setting it.
    var initial: JSON
    /// The streams that have received the value. A stream that is added later receives it at once, because it would
    /// otherwise wait for the next `set`.
    var readers: [String]
    /// When the value was set, written as `fetchedAt` is. Null in a row of the first release.
    var setAt: JSON
  }

  private let events: EventRunner
  private let router: RecordRouter
  private let secrets: Secrets
  private var initialValues: [(name: String, value: JSON)] = []
  private var streamNames: Set<String> = []
  /// For each stream that has left the configuration during this session, the uptime until which it may come back
  /// and find its state.
  private var setAside: [String: Duration] = [:]

  init(events: EventRunner, router: RecordRouter, secrets: Secrets) {
    self.events = events
    self.router = router
    self.secrets = secrets
  }

  var status: JSON { .object(JSONObject(initialValues.map { ($0.name, read($0.name)?.value ?? $0.value) })) }

  /// The page hides the results that were made before an input got its value.
  var timesSet: JSON { .object(JSONObject(initialValues.map { ($0.name, read($0.name)?.setAt ?? .null) })) }

  private var now: JSON { .string(events.now.iso8601Milliseconds) }

  func configure(_ configuration: Configuration, share: Share) {
    initialValues = configuration.inputs.map { ($0.name, $0.initial) }
    let uptime = events.scheduler.uptime
    let oldNames = exchange(&streamNames, with: Set(configuration.streams.map(\.name)))
    for name in oldNames.subtracting(streamNames) { setAside[name] = uptime + Forgetting.gracePeriod }
    let expired = Set(setAside.filter { $0.value <= uptime }.keys)
    setAside = setAside.filter { !expired.contains($0.key) && !streamNames.contains($0.key) }
    let renamed = configuration.renamedSources
    for (name, initial) in initialValues where share.owns(name: name) {
      let readers = configuration.streams.filter { $0.sources.contains(name) }.map(\.name)
      guard var stored = read(name), stored.initial == secrets.masked(initial) else {
        write(Stored(value: initial, initial: initial, readers: readers, setAt: now), as: name)
        if !initial.isNull { router.publish(record(name, initial), from: name) }
        continue
      }
      let served = stored.readers.filter { !expired.contains($0) }
      let newReaders = Set(readers).subtracting(served).subtracting(served.compactMap { renamed[$0] })
      let allReaders = readers + stored.readers.filter { setAside[$0] != nil }
      guard stored.readers != allReaders || !newReaders.isEmpty else { continue }
      stored.readers = allReaders
      write(stored, as: name)
      if !stored.value.isNull { router.graph.send(record(name, stored.value), from: name, only: newReaders) }
    }
  }

  func set(_ name: String, to value: JSON) {
    guard var stored = read(name) else { return }
    stored.value = value
    stored.setAt = now
    write(stored, as: name)
    router.publish(record(name, value), from: name)
  }

  /// Given an input's name, forgets its value. Given a stream's name, forgets that it has received the inputs' values.
  static func forget(_ name: String, in bufferedStore: BufferedStore) {
    bufferedStore.remove(Tables.inputs, Bytes(name.utf8))
    bufferedStore.forEachRow(of: Tables.inputs) { key, row in
      var stored = Stored(row.value)
      stored.readers.removeAll { $0 == name }
      bufferedStore.put(Tables.inputs, key, Row(stored.bytes))
    }
  }

  private func record(_ name: String, _ value: JSON) -> Record {
    let item = Item(kind: "input", id: name, data: [name: secrets.masked(value)])
    return Record(item, feed: name, plugin: nil, fetchedAt: events.now.iso8601Milliseconds)
  }

  private func read(_ name: String) -> Stored? {
    events.bufferedStore.row(Tables.inputs, Bytes(name.utf8)).map { Stored($0.value) }
  }

  private func write(_ stored: Stored, as name: String) {
    var masked = stored
    masked.value = secrets.masked(stored.value)
    masked.initial = secrets.masked(stored.initial)
    events.bufferedStore.put(Tables.inputs, Bytes(name.utf8), Row(masked.bytes))
  }
}

extension Inputs.Stored {
  fileprivate init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    self.init(
      value: reader.json(), initial: reader.json(), readers: reader.json().array?.compactMap(\.string) ?? [],
      setAt: reader.json())
  }

  fileprivate var bytes: Bytes {
    var bytes = Bytes()
    for json in [value, initial, .array(readers.map(JSON.string)), setAt] { bytes.append(json: json) }
    return bytes
  }
}
