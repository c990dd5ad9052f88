import Configuration
import Hashing

/// The feeds, inputs and streams whose records must stay in order with each other. They share a time budget, and when
/// their steps are slow they wait in the same backlog.
///
/// A stream that keeps state shares a lane with everything that it reads, directly or not. Any other feed or input has
/// a lane of its own. So in a cluster, all the records in a backlog belong to one lease.
final class Lane {
  /// The first in alphabetical order of the names in the lane.
  let name: String
  /// Whether the lane has a stream that keeps state. If not, each `forEach` value has a backlog of its own.
  let keepsState: Bool
  var budget = TimeBudget()
  /// The backlogs that have records, by `backlogKey`. A key has several after an edit has joined lanes. They are then
  /// emptied one after the other, and new records go to the last.
  var backlogs: [Digest: [Backlog]] = [:]

  init(name: String, keepsState: Bool) {
    self.name = name
    self.keepsState = keepsState
  }

  var hasBacklog: Bool { !backlogs.isEmpty }

  func backlogKey(each: JSON?) -> Digest { Digest(of: keepsState ? JSON.null : each ?? .null) }

  /// The backlog to which new records must go, if there is one.
  func lastBacklog(each: JSON?) -> Backlog? { hasBacklog ? backlogs[backlogKey(each: each)]?.last : nil }

  /// The lane of each name that is a stream with state, or is read by one.
  static func shared(among streams: [StreamDefinition]) -> [String: Lane] {
    let sources = Dictionary(streams.map { ($0.name, $0.sources) }) { first, _ in first }
    var neighbours: [String: [String]] = [:]
    var visited: Set<String> = []
    var unvisited = streams.filter(StreamGraph.holdsState).map(\.name)
    while let name = unvisited.popLast() {
      guard visited.insert(name).inserted else { continue }
      for source in sources[name] ?? [] {
        neighbours[name, default: []].append(source)
        neighbours[source, default: []].append(name)
        unvisited.append(source)
      }
    }
    var lanes: [String: Lane] = [:]
    for first in visited.sorted() where lanes[first] == nil {
      let lane = Lane(name: first, keepsState: true)
      unvisited = [first]
      while let name = unvisited.popLast() {
        if lanes.updateValue(lane, forKey: name) == nil { unvisited += neighbours[name] ?? [] }
      }
    }
    return lanes
  }
}

/// How long a lane's steps may still keep the engine's thread before its records go to a backlog.
///
/// Storing a record costs more than most steps do. So each record adds a little time, and quick steps never use the
/// budget up, however large the page.
struct TimeBudget {
  private static let full = Duration.milliseconds(100)
  private static let perRecord = Duration.microseconds(200)

  private var left = full
  /// The uptime at which the lane last began its work or finished a record.
  private var lastChange = Duration.zero
  private var lastEvent = Instant.distantPast

  var isUsedUp: Bool { left <= .zero }

  /// At a new event, the lane gets back as much time as it has left to others.
  mutating func begin(at uptime: Duration, inEventAt eventTime: Instant) {
    if eventTime != lastEvent { left = min(left + (uptime - lastChange), Self.full) }
    lastEvent = eventTime
    lastChange = uptime
  }

  /// Counts a record that has passed, and the time that it took.
  mutating func noteRecord(at uptime: Duration) {
    left += Self.perRecord - (uptime - lastChange)
    lastChange = uptime
  }
}
