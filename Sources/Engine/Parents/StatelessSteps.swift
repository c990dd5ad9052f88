import Configuration
import Store
import Streams

/// A private copy of the steps of a stream without state. What it gives reaches no sink, no other stream and no log.
///
/// A feed that is added below such a stream gets its first values through it, from items that were emitted long ago.
final class StatelessSteps: StepHost {
  let streamName: String
  let log = Log { _ in }
  let clock = StreamClock()
  let mayStartCalls = false
  let isSingleRun = false

  private let events: EventRunner
  private var firstStage: Stage = { _, _ in }

  init(of stream: StreamDefinition, events: EventRunner, emit: @escaping (Record) -> Void) {
    streamName = stream.name
    self.events = events
    let storage = StepStorage(stream: stream.name, slot: "", in: events.bufferedStore)
    firstStage = { record, _ in emit(record) }
    for step in stream.steps.reversed() {
      let context = StepContext(name: step.name, storage: storage, host: self)
      context.emit = firstStage
      firstStage = step.kind.makeStage(in: context)
    }
  }

  func receive(_ record: Record, from source: String) {
    var record = record
    record[.stream] = .string(source)
    firstStage(record, .ungrouped)
  }

  var bufferedStore: BufferedStore { events.bufferedStore }
  var now: Instant { events.now }
  var arrivalTime: Instant { events.now }

  func report(_ error: FetchError, record: Record) {}
  func add(_ timer: StepTimer) {}
  func add(_ queue: CallQueue) {}
  func add(_ prefetcher: any Prefetcher) {}
}
