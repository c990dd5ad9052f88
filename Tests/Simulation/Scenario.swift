import TestSupport

/// Everything that one seed chooses: a configuration, and what happens while it runs.
struct Scenario {
  /// One thing that happens. An index may be any number: it is taken modulo the count of what it chooses among.
  enum Event {
    case wait(seconds: Int)
    case addItems(feed: Int, count: Int)
    case changeItem(feed: Int, item: Int)
    case removeItem(feed: Int, item: Int)
    /// The service's first item leaves between two pages of the next poll, so that all the others move up.
    case shiftPages(feed: Int)
    case breakService(feed: Int, Services.Fault, seconds: Int)
    case breakReceiver(sink: Int, Receivers.Fault, seconds: Int)
    case breakStore(FaultyStore.Fault, seconds: Int)
    case stepClock(seconds: Int)
    /// `kill -9` between two actions of the scheduler.
    case kill(afterActions: Int, downSeconds: Int)
    /// `kill -9` in the middle of an action, just before a write to the state. The files lose part of their last write.
    case killInWrite(afterWrites: Int, keptPercent: Int, downSeconds: Int)
    case edit(Edit, afterActions: Int, whileStopped: Bool)
    /// The file is without its last streams or sinks for a while. A kill may end that.
    case saveHalf(missing: Int, seconds: Int, endsWithKill: Bool)
  }

  /// An edit of the file that must cost no record.
  enum Edit {
    case none
    case period(feed: Int, seconds: Int)
    case liftQuota(feed: Int)
    /// Adds, or takes away again, a step that drops nothing.
    case extraStep(stream: Int)
    case sinkOption(sink: Int)
    case widenSink(sink: Int, name: Int)
  }

  let seed: Int
  var setup: Setup
  var events: [Event] = []

  init(seed: Int) {
    var random = SeededRandom(seed: seed)
    self.seed = seed
    setup = Setup(using: &random)
    // Each seed leaves out some kinds of trouble, so that the others meet more often ("swarm testing").
    let kinds = (0..<Self.kindsOfTrouble).filter { _ in random.chance(0.5) }
    for _ in 0..<random.int(4...14) {
      events += (0..<random.int(1...3)).map { _ in Self.news(using: &random) }
      if !kinds.isEmpty { events.append(Self.trouble(random.pick(kinds), using: &random)) }
      if random.chance(0.7) { events.append(.wait(seconds: random.int(1...45))) }
    }
  }

  private static let kindsOfTrouble = 10

  private static func news(using random: inout SeededRandom) -> Event {
    let feed = random.int(0...5)
    let added = Event.addItems(feed: feed, count: random.int(1...4))
    let item = random.int(0...20)
    return random.pick([added, added, .changeItem(feed: feed, item: item), .removeItem(feed: feed, item: item)])
  }

  private static func trouble(_ kind: Int, using random: inout SeededRandom) -> Event {
    let index = random.int(0...5)
    let seconds = random.int(1...90)
    let actions = random.int(0...60)
    return switch kind {
    case 0: .shiftPages(feed: index)
    case 1: .breakService(feed: index, random.pick(Services.Fault.allCases), seconds: seconds)
    case 2: .breakReceiver(sink: index, random.pick(Receivers.Fault.allCases), seconds: seconds)
    case 3: .breakStore(random.pick(FaultyStore.Fault.allCases), seconds: seconds)
    case 4: .stepClock(seconds: random.pick([-1, 1]) * random.pick([5, 100, 3600, 14_400]))
    case 5: .kill(afterActions: actions, downSeconds: random.pick([0, seconds]))
    case 6:
      .killInWrite(
        afterWrites: random.int(0...6), keptPercent: random.int(0...100), downSeconds: random.pick([0, seconds]))
    case 7: .saveHalf(missing: random.int(1...3), seconds: seconds, endsWithKill: random.chance(0.2))
    default: .edit(edit(of: index, using: &random), afterActions: actions, whileStopped: random.chance(0.3))
    }
  }

  private static func edit(of index: Int, using random: inout SeededRandom) -> Edit {
    let period = Edit.period(feed: index, seconds: random.int(15...60))
    let wider = Edit.widenSink(sink: index, name: random.int(0...5))
    return random.pick([
      .none, period, .liftQuota(feed: index), .extraStep(stream: index), .sinkOption(sink: index), wider,
    ])
  }
}

extension Array {
  /// The index that any number stands for. Nil for an empty array.
  func index(wrapping number: Int) -> Int? { isEmpty ? nil : number % count }
}
