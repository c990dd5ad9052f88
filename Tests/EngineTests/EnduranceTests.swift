import Delivery
import Glibc
import Platform
import Store
import TestSupport
import Testing

/// Days of virtual time in which every id is new, and a poll in fifty fails.
@Suite struct EnduranceTests {
  /// `make torture` sets it and runs this test alone, which the figures of the whole process need.
  private static let longDays = getenv("SCHEDULER_ENDURANCE_DAYS").flatMap { Int(String(cString: $0)) }

  private static func yaml(every: String) -> String {
    """
    feeds:
      a:
        plugin: http
        every: \(every)
        forEach: [x, y]
        remember: 12h
        emit: [added, changed, removed]
        with: {url: "$URL/a?each={{ $each }}"}
      b: {plugin: http, every: \(every), remember: 12h, with: {url: "$URL/b", cursor: {value: .id}}}
    budgets: {http: {quota: 100000/day, rate: 100/s}}
    streams:
      fresh: {merge: [a, b], steps: [{distinct: {by: .id, within: 12h}}, {delay: 1h}]}
      calm: {from: b, groupBy: .id, steps: [{debounce: 1m}, {throttle: 1m}]}
      called: {from: b, steps: [{flatMap: {plugin: http, with: {url: "$URL/more?of={{ .id }}"}}}]}
      latest: {from: b, steps: [{switchToLatest: {plugin: http, every: 1h, with: {url: "$URL/more?of={{ .id }}"}}}]}
      pairs: {zip: [b, calm], steps: [{collect: {within: 1h}}]}
    """
  }

  @Test func memoryDescriptorsAndDiskStayFlat() throws {
    let (days, minutes) = Self.longDays.map { ($0, 15) } ?? (4, 120)
    // A folder's size includes the write-ahead log, which takes more than a few days to reach its bound.
    let folder = try TemporaryFolder()
    let rig = try Rig(Self.yaml(every: "\(minutes)m"), stateFolder: Self.longDays == nil ? nil : folder.path)
    rig.service.answer { request in
      if let parent = request.query["of"] { return .ok([["id": "m\(parent)"]], delay: .milliseconds(300)) }
      let turn = (request.at.unixSeconds - Rig.start.unixSeconds) / (minutes * 60)
      return turn % 50 == 49 ? .status(500) : .ok(items(turn * 3..<turn * 3 + 6), delay: .milliseconds(50))
    }
    var figures: [Figures] = []
    for _ in 0..<days {
      // The log fills and is emptied several times a day, so the least of the day shows the database.
      let sizes = try (0..<24).map { _ in try runHour(rig) }
      figures.append(try Figures(state: try #require(sizes.min()), in: folder))
    }
    let (settled, last) = (figures[days / 3], figures[days - 1])
    // Each turn has three new ids for `fresh`, and as many calls.
    #expect(try rig.store.head() > days * 24 * 60 / minutes * 6)
    #expect(last.state <= settled.state * 5 / 4)
    guard Self.longDays != nil else { return }
    print(
      "figure: \(days) days, \(try rig.store.head()) records; day \(days / 3 + 1): \(settled); day \(days): \(last)")
    #expect(last.files <= last.state + (2 << 20))
    #expect(last.resident <= settled.resident + (1 << 20))
    #expect(last.descriptors <= settled.descriptors)
  }

  /// Gives the size of the state, trimmed as for `keep: 12h`.
  private func runHour(_ rig: Rig) throws -> Int {
    let now = try rig.run(for: .seconds(3600)).clock.now
    // What the rig notes for other tests would grow.
    rig.service.state.withLock { $0.requests = [] }
    rig.store.batches.withLock { $0 = [] }
    rig.logged.withLock { $0 = [] }
    return try rig.store.trim(
      before: now.unixMilliseconds - 12 * 3_600_000, maxBytes: 1 << 30, floor: rig.store.head(),
      now: now.unixMilliseconds)
  }
}

/// What the process holds.
private struct Figures: CustomStringConvertible {
  let state: Int
  let resident: Int
  let descriptors: Int
  /// The size of the database and its log.
  let files: Int

  init(state: Int, in folder: TemporaryFolder) throws {
    (self.state, descriptors) = (state, try Files.list("/proc/self/fd").count)
    resident = try #require(Int(try Files.read("/proc/self/statm").text.split(separator: " ")[1])) * Int(getpagesize())
    files = try Files.list(folder.path).reduce(0) { sum, name in
      var status = stat()
      return stat(folder[name], &status) == 0 ? sum + status.st_size : sum
    }
  }

  var description: String {
    "\(resident >> 10) KB resident, \(descriptors) descriptors, \(state >> 10) KB of state in \(files >> 10) KB of files"
  }
}
