import Configuration
import Platform
import Store
import Streams

/// Takes records to the journal, and to the streams that read them.
final class RecordRouter {
  let graph: StreamGraph
  let valueKeeper: ValueKeeper
  /// The names that this node's sinks read. Records of a name that no sink reads are not journaled.
  var namesReadHere: Set<String> = []
  /// The names that the sinks of other nodes read.
  var namesReadElsewhere: Set<String> = []
  /// The names whose records must go to the graph or the forwarder.
  var namesReadByStreams: Set<String> { graph.namesRead }
  /// Takes records to streams that may run on another node. Nil on a single machine.
  var forwarder: RecordForwarder?

  private let bufferedStore: BufferedStore
  private let secrets: Secrets
  /// One buffer for all records saves a large allocation for each.
  /// A record that overflows it is only measured here, and is then written again into memory of just its size.
  private var writer = JSONWriter(overflow: { _ in })

  init(graph: StreamGraph, valueKeeper: ValueKeeper, bufferedStore: BufferedStore, secrets: Secrets) {
    self.graph = graph
    self.valueKeeper = valueKeeper
    self.bufferedStore = bufferedStore
    self.secrets = secrets
  }

  /// Takes a record of a feed, an input, `errors` or `health`. Its secrets must have been masked.
  func publish(_ record: Record, from name: String) {
    if isJournaled(name) { journal(record, on: name) }
    if forwarder?.forward(record, from: name) != true { graph.send(record, from: name) }
  }

  /// Whether so many of a feed's records are waiting for its streams that it should fetch no more for now.
  func isBehind(feed: String, each: JSON?) -> Bool {
    forwarder?.holdsBack(feed: feed) == true || graph.isBehind(feed: feed, each: each)
  }

  /// Runs `action` at once, or else when the feed's streams have caught up.
  func whenReady(forFeed feed: String, each: JSON?, _ action: @escaping () -> Void) {
    if let forwarder, forwarder.holdsBack(feed: feed) { return forwarder.whenReleased(feed: feed, action) }
    graph.whenReady(forFeed: feed, each: each, action)
  }

  /// `publish` for a name that is journaled and that no stream reads, where a worker has already written the records.
  func publish(_ entries: NewEntries) { bufferedStore.append(entries) }

  func publish(_ entry: NewEntries.Element) { bufferedStore.append(stream: entry.stream, body: entry.body) }

  /// Takes a record that leaves a stream. The graph itself passes it on to other streams.
  func emit(_ record: Record, on stream: String) {
    if valueKeeper.hasChildren(stream) { valueKeeper.take(record.masked(by: secrets), from: stream) }
    guard isJournaled(stream) else { return }
    journal(record.masked(by: secrets), on: stream)
  }

  private func journal(_ record: Record, on stream: String) {
    record.writeJournalBody(with: &writer)
    let size = writer.overflowCount + writer.withBytes(\.count)
    if writer.overflowCount == 0 {
      writer.withBytes { bufferedStore.append(stream: stream, body: $0) }
    } else {
      bufferedStore.append(NewEntries(stream: stream, body: record.journalBody(ofSize: size)))
    }
    // A single very long string or packed object does not overflow, but makes the buffer grow. Free that memory.
    if size > 1 << 20 { writer = JSONWriter(overflow: { _ in }) }
  }

  func isJournaled(_ name: String) -> Bool { namesReadHere.contains(name) || namesReadElsewhere.contains(name) }
}

extension Record {
  /// Writes a very large record, such as a batch, straight into the memory in which it is stored.
  fileprivate func journalBody(ofSize size: Int) -> LargeBody {
    var body = LargeBody(size: size)
    var writer = JSONWriter(overflow: { body.append($0) })
    writeJournalBody(with: &writer)
    writer.withBytes { body.append($0) }
    return body
  }
}
