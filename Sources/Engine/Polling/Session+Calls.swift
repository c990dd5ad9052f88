import Configuration
import Hashing
import Platform
import Streams

extension Session {
  /// A dependent call's results are held until it ends, so that they commit as one. This bounds them.
  static let mostItemsOfACall = 1_000_000

  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable {
    var order = PollJob(source: source, name: stream, began: now, parent: record)
    var reader = ByteReader(memory)
    order.memory = SourceMemory(from: &reader)
    order.meaning = source.isTimeless(filter: nil) ? source.fingerprint : nil
    var result = CallResult()
    var ids: Set<Digest> = []
    return startPoll(order) { [unowned self] poll, events in
      for event in events {
        switch event {
        case .page(let page):
          result.items += page.sightings.filter { ids.insert($0.id).inserted }
          result.itemErrors += page.errors.capped
          guard result.items.count > Self.mostItemsOfACall else {
            poll.askForPage()
            continue
          }
          poll.cancel()
          result.failure = FetchError(.limit, "the call gave more than \(Self.mostItemsOfACall) items")
          result.memory = memory
        case .end(let end):
          if case .unchanged = end.outcome { result.isUnchanged = true }
          result.failure = end.failure
          end.memory.write(to: &result.memory)
        }
        return self.event {
          errors.isCallFailing = result.failure != nil
          finish(result)
        }
      }
    }
  }
}

extension [FetchError] {
  /// The first hundred faults of a page, and one that counts the rest: a broken file must not flood `errors`.
  var capped: [FetchError] {
    let most = 100
    guard count > most + 1 else { return self }
    return self[..<most] + [FetchError(self[most].kind, "\(count - most) more items of this page could not be read")]
  }
}
