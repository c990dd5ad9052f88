import Platform
import PluginKit
import Store

/// Finds the steps of the wall clock that the stored state has missed because the store was failing.
///
/// When the clock is set, a session moves every stored wait by the same amount. If that commit fails, or if there is no
/// session just then, the next session has to do it. Each setting of the clock is identified by its boot time (see
/// `WallClock`). That is stored together with the moved waits, so even a commit whose outcome was unknown counts once.
final class ClockSteps {
  private let key: Bytes
  private var firstBootTime: Instant?
  /// Those since the first. Any other value in the store is left over from an earlier run.
  private var laterBootTimes: Set<Int> = []

  init(node: String?) { key = Bytes((node ?? "").utf8) }

  /// Must be called in the event that moves the waits.
  func noteStep(to bootTime: Instant, in store: BufferedStore) {
    laterBootTimes.insert(bootTime.unixMicroseconds)
    var value = Bytes()
    value.append(time: bootTime)
    store.put(Tables.clocks, key, Row(value))
  }

  /// The boot time against which the stored waits were last counted. It is asked for at the start of each session.
  func storedBootTime(in store: BufferedStore, present: Instant) -> Instant {
    let first = firstBootTime ?? present
    firstBootTime = first
    guard !laterBootTimes.isEmpty, let row = store.row(Tables.clocks, key) else { return first }
    var reader = ByteReader(row.value)
    return reader.time().flatMap { laterBootTimes.contains($0.unixMicroseconds) ? $0 : nil } ?? first
  }

  /// Starts afresh, for when other nodes have had the work, and have counted its waits on their own clocks.
  func forget() {
    firstBootTime = nil
    laterBootTimes = []
  }
}
