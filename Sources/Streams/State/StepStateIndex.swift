import Configuration
import Hashing
import Platform
import Store

/// The stored list of each stream's holdings, by which an edit is noticed, whether or not the program ran meanwhile.
enum StepStateIndex {
  private static let owner = Owner(subject: Digest(of: "inventory of streams").low, part: 0)

  /// Clears the state of steps that were edited or are gone, with a notice, and lists the holdings of now.
  static func reconcile(_ streams: [StreamDefinition], isMine: (String) -> Bool, host: any StreamHost) {
    let table = Table(owner: owner, host: host)
    let wanted = Dictionary(streams.map { ($0.name, StepStateID.kept(by: $0)) }) { first, _ in first }
    let suspended = Set(streams.filter(\.isSuspended).map(\.name))
    let listed = read(table)
    for stream in Set(wanted.keys).union(listed.keys).sorted() {
      let before = listed[stream] ?? []
      var now = wanted[stream] ?? []
      // Its steps are unknown for now, which is not to say that they are gone.
      if suspended.contains(stream) { now += before.filter { old in !now.contains { $0.name == old.name } } }
      guard before != now, isMine(stream) else { continue }
      for old in before where !now.contains(old) {
        for part in StepStateID.Part.allCases { host.bufferedStore.clear(old.owner(part, in: stream)) }
        let why =
          now.contains { $0.name == old.name } ? "was edited, so its state is reset" : "is gone, and its state too"
        host.log.warning("\(old.name) \(why)", about: stream)
      }
      table[Bytes(stream.utf8)] = now.isEmpty ? nil : encode(now)
    }
  }

  private static func encode(_ holdings: [StepStateID]) -> Bytes {
    holdings.reduce(into: []) { bytes, holding in
      bytes.append(counted: holding.name.utf8)
      bytes.append(counted: holding.meaning.bytes)
    }
  }

  private static func read(_ table: Table) -> [String: [StepStateID]] {
    var listed: [String: [StepStateID]] = [:]
    table.forEachRow { key, row in
      var reader = ByteReader(row.value)
      while let name = reader.counted(), let meaning = reader.counted().flatMap(Digest.init(stored:)) {
        listed[key.text, default: []].append(StepStateID(name: Array(name).text, meaning: meaning))
      }
    }
    return listed
  }
}
