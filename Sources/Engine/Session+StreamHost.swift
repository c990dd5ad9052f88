import Configuration
import Store
import Streams

extension Session: StreamHost {
  var now: Instant { events.now }
  var bufferedStore: BufferedStore { events.bufferedStore }
  var log: Log { runtime.log }
  var hasRoom: Bool { backpressure.hasRoomForCalls }

  func emit(_ record: Record, on stream: String) {
    errors.noteSuccess(of: stream)
    router.emit(record, on: stream)
  }

  func report(_ error: FetchError, stream: String, record: Record) { errors.report(error, of: stream, costing: record) }
}
