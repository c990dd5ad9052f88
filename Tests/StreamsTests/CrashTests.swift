import Configuration
import TestSupport
import Testing

/// A random graph, and random things that happen to it.
private struct Story {
  enum Event {
    case page([JSON], from: String)
    case pause(seconds: Int)
    /// To the open call at this place in an order that a restart does not change.
    case reply(to: Int, ids: [String], fails: Bool)
  }

  let streams: String
  let events: [Event]

  init(_ random: inout SeededRandom) {
    var names = ["a", "b", "c", "q"]
    var streams: [String] = []
    for number in 0..<random.int(2...4) {
      let joining = random.pick(["from", "from", "merge", "combineLatest", "withLatestFrom", "zip"])
      let sources = names.shuffled(using: &random).prefix(joining == "from" ? 1 : 2).joined(separator: ", ")
      let steps = (0..<random.int(0...3)).map { Self.step(number * 10 + $0, &random) }.joined(separator: ", ")
      let groupBy = random.chance(0.3) ? "groupBy: '.id[:1]', " : ""
      streams.append("s\(number): {\(joining): [\(sources)], \(groupBy)steps: [\(steps)]}")
      names.append("s\(number)")
    }
    self.streams = streams.joined(separator: ", ")
    events = (0..<30).map { _ in
      switch random.int(0...4) {
      case 0: .pause(seconds: random.int(1...4))
      case 1: .reply(to: random.int(0...5), ids: random.pick([[], ["x"], ["x=2", "y"]]), fails: random.chance(0.2))
      default:
        .page((0..<random.int(1...2)).map { _ in JSON(random.int(0...3)) }, from: random.pick(["a", "b", "c", "q"]))
      }
    }
  }

  /// A call's `timeout` tells its step from the others, and one of hours marks a call that repeats.
  private static func step(_ number: Int, _ random: inout SeededRandom) -> String {
    let (time, count) = ("\(random.int(1...5))s", random.int(1...3))
    let call = "plugin: service" + random.pick(["", ", into: more", ", emit: snapshot", ", replaceError: {title: x}"])
    return random.pick([
      "filter: .id != \"1\"", "map: {title: 6 / (.data.n // 1)}", "split: '1, 2'", "removeDuplicates: .id",
      "distinct: {by: .id, within: \(time)}", "debounce: \(time)", "throttle: \(time)", "delay: \(time)",
      "collect: {count: \(count + 1), within: \(time)}", "scan: {initial: 0, next: $state + 1}", "dropFirst: \(count)",
      "prefix: \(count * 4)", "flatMap: {\(call), maxConcurrent: \(count), timeout: \(number + 1)s}",
      "switchToLatest: {\(call), timeout: \(number + 1)s}",
      "switchToLatest: {\(call), every: \(time), timeout: \(number + 1)h}",
    ])
  }

  func play(_ event: Event, on bench: Bench) {
    var open: [Bench.Call] { bench.openCalls.sorted { $0.source.timeout < $1.source.timeout } }
    switch event {
    case .page(let values, let name):
      bench.send(values, from: name)
    case .pause(let seconds):
      // A poll that a crash repeats begins later, and so does the next. These end before the time moves.
      bench.advance(seconds) {
        while let call = open.first(where: { $0.source.timeout >= .seconds(3600) }) {
          bench.answer(call, with: ["x=\(bench.now.unixSeconds / 4)"])
        }
      }
    case .reply(let place, let ids, let fails):
      guard !open.isEmpty else { return }
      bench.answer(open[place % open.count], with: ids, failure: fails ? FetchError(.http, "down") : nil)
    }
  }
}

@Suite struct CrashTests {
  @Test(arguments: 0..<4) func slowStepsAndCrashesBetweenTheirTurnsChangeNothingInTheJournal(_ round: Int) throws {
    var turns = 0
    for seed in round * 10..<round * 10 + 10 {
      var random = SeededRandom(seed: seed)
      let story = Story(&random)
      let quick = try Bench(story.streams)
      let slow = try Bench(story.streams)
      slow.costs = ["s0": .milliseconds(200), "s1": .milliseconds(200), "s2": .milliseconds(6)]
      slow.afterEachTurn = { [unowned slow] in
        turns += 1
        if random.chance(0.3) { #expect(throws: Never.self) { try slow.restart() } }
      }
      for bench in [quick, slow] {
        for event in story.events { story.play(event, on: bench) }
        try bench.commit()
      }
      let wanted = try quick.journal()
      let found = try slow.journal()
      let isSame = wanted == found
      #expect(isSame, "seed \(seed), \(story.streams): \(String(describing: zip(wanted, found).first(where: !=)))")
    }
    #expect(turns > 30)
  }

  @Test(arguments: 0..<4) func aCrashAfterAnyCommitChangesNothingInTheJournal(_ round: Int) throws {
    var (entries, crashes) = (0, 0)
    for seed in round * 15..<round * 15 + 15 {
      var random = SeededRandom(seed: seed)
      let story = Story(&random)
      let calm = try Bench(story.streams)
      for event in story.events { story.play(event, on: calm) }
      try calm.commit()

      let shaken = try Bench(story.streams)
      var (next, committed) = (0, (events: 0, time: shaken.now))
      while next < story.events.count {
        story.play(story.events[next], on: shaken)
        next += 1
        if random.chance(0.5) {
          try shaken.commit()
          committed = (next, shaken.now)
        }
        if random.chance(0.2) {
          (next, shaken.now) = committed
          shaken.crash()
          crashes += 1
        }
      }
      try shaken.commit()

      let (wanted, found) = (try calm.journal(), try shaken.journal())
      let isSame = wanted == found
      #expect(isSame, "seed \(seed), \(story.streams): \(String(describing: zip(wanted, found).first(where: !=)))")
      entries += wanted.count
    }
    #expect(entries > 100 && crashes > 30)
  }
}
