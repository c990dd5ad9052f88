import Hashing
import JSONValue
import Platform

/// Plays a scenario on a machine, ends all trouble, and has the model judge what the sinks got.
final class Runner {
  struct Outcome {
    var violation: Model.Violation?
    /// A hash of every request and record, which is the same whenever the scenario is played.
    var trace: Digest
    var records: Int
    var restarts: Int
  }

  /// How long the program gets to catch up once all trouble has ended.
  private static let minutesToCatchUp = 30

  private let scenario: Scenario
  private let machine: Machine
  private let log: @Sendable (String) -> Void
  /// The configuration that is in force.
  private var setup: Setup
  private var history = Model.History()
  private var restarts = 0
  private var startedAt = Duration.zero
  /// Steps of the wall clock since the last start.
  private var clockSteps: [Duration] = []
  /// A restart has only the wall clock to go by, so after a step back it may wait this much longer.
  private var extraWait = Duration.zero

  init(_ scenario: Scenario, log: @escaping @Sendable (String) -> Void = { _ in }) throws {
    self.scenario = scenario
    self.log = log
    setup = scenario.setup
    machine = try Machine(services: Services(for: setup.feeds), log: log)
    history.quotas = setup.feeds.compactMap { feed in feed.quota.map { .init(host: feed.host, quota: $0) } }
  }

  func run() throws -> Outcome {
    try machine.start(setup.yaml)
    for event in scenario.events {
      log("\(machine.elapsed): \(event)")
      try play(event)
      if !machine.isRunning { try restart() }
    }
    try endAllTrouble()
    let deadline = machine.elapsed + .seconds(Self.minutesToCatchUp * 60) + extraWait
    var pause = Duration.seconds(60)
    // The sinks may agree with the model by chance while records are still in a `delay`, so this can take several rounds.
    repeat {
      while machine.elapsed < deadline, violation != nil {
        machine.advance(by: pause)
        pause = pause * 1.5
      }
      // Nothing may come again after all has come once. A repeated record stays a violation for good.
      machine.advance(by: .seconds(100))
    } while machine.elapsed < deadline && violation != nil
    let lines = files.sorted { $0.key < $1.key }.flatMap(\.value).map(\.json)
    let times = machine.network.state.current.services.requests.map { JSON($0.at.inMicroseconds) }
    return Outcome(
      violation: violation, trace: Digest(of: .array(lines + times)), records: lines.count, restarts: restarts)
  }

  // MARK: Events

  private func play(_ event: Scenario.Event) throws {
    func feed(_ number: Int) -> Setup.Feed { setup.feeds[number % setup.feeds.count] }
    func end(after seconds: Int) -> Duration { machine.elapsed + .seconds(seconds) }
    let network = machine.network.state
    switch event {
    case .wait(let seconds): machine.advance(by: .seconds(seconds))
    case .addItems(let number, let count): network.withLock { $0.services.add(count, to: feed(number)) }
    case .changeItem(let number, let item):
      network.withLock { $0.services.update(item: item, of: feed(number)) { $0.version += 1 } }
    case .removeItem(let number, let item):
      network.withLock { $0.services.update(item: item, of: feed(number)) { $0.isRemoved = true } }
    case .shiftPages(let number): network.withLock { _ = $0.services.shiftingHosts.insert(feed(number).host) }
    case .breakService(let number, let fault, let seconds):
      network.withLock { $0.services.faults[feed(number).host] = (fault, end(after: seconds)) }
    case .breakReceiver(let number, let fault, let seconds):
      guard let index = setup.sinks.index(wrapping: number) else { return }
      network.withLock { $0.receivers.faults[setup.sinks[index].name] = (fault, end(after: seconds)) }
    case .breakStore(let fault, let seconds): machine.storeFault = (fault, end(after: seconds))
    case .stepClock(let seconds):
      machine.clock.stepWallClock(by: .seconds(seconds))
      clockSteps.append(.seconds(seconds))
      // A program that has not run yet cannot tell this from a step while it was down.
      if machine.elapsed == startedAt { excuseClockSteps() }
      history.disturbances += 1
    case .kill(let actions, let seconds):
      for _ in 0..<actions { machine.runAction() }
      machine.kill()
      machine.advance(by: .seconds(seconds))
    case .killInWrite(let writes, let percent, let seconds):
      machine.kill(afterWrites: writes, keptPercent: percent)
      machine.advance(by: .seconds(seconds))
    case .edit(let edit, let actions, let whileStopped):
      for _ in 0..<actions { machine.runAction() }
      try apply(edit, whileStopped: whileStopped)
    case .saveHalf(let missing, let seconds, let endsWithKill): try saveHalf(missing, seconds, endsWithKill)
    }
  }

  private func excuseClockSteps() {
    for step in clockSteps {
      if step < .zero { extraWait -= step } else { history.clockSteps.append((machine.elapsed, step)) }
    }
    clockSteps = []
  }

  /// Tries until the store lets the program start, as systemd would.
  private func restart() throws {
    excuseClockSteps()
    defer { startedAt = machine.elapsed }
    restarts += 1
    history.disturbances += 1
    try machine.start(setup.yaml)
    while !machine.isRunning {
      machine.advance(by: .seconds(10))
      try machine.start(setup.yaml)
    }
  }

  private func apply(_ edit: Scenario.Edit, whileStopped: Bool) throws {
    let before = setup
    let edited = setup.applying(edit)
    history.disturbances += 1
    if whileStopped { machine.kill() } else if !machine.reload(edited.yaml) { return }
    setup = edited
    for index in history.quotas.indices where history.quotas[index].end == nil {
      let isKept = setup.feeds.contains { $0.host == history.quotas[index].host && $0.quota != nil }
      if !isKept { history.quotas[index].end = machine.elapsed }
    }
    let head = try machine.store.head()
    for (old, new) in zip(before.sinks, setup.sinks) {
      for name in new.reads.dropFirst(old.reads.count) { history.readsAfter[new.name, default: [:]][name] = head }
    }
  }

  private func saveHalf(_ missing: Int, _ seconds: Int, _ endsWithKill: Bool) throws {
    history.disturbances += 2
    _ = machine.reload(setup.text(withoutLast: missing))
    machine.advance(by: .seconds(seconds))
    if endsWithKill || !machine.reload(setup.yaml) { machine.kill() }
  }

  private func endAllTrouble() throws {
    machine.storeFault = nil
    machine.network.state.withLock { state in
      state.services.faults = [:]
      state.services.shiftingHosts = []
      state.receivers.faults = [:]
    }
    for (number, feed) in setup.feeds.enumerated() where feed.quota?.seconds ?? 0 > Self.minutesToCatchUp * 60 {
      try apply(.liftQuota(feed: number), whileStopped: false)
    }
  }

  // MARK: Judging

  /// By sink: the lines of its file, or the rows of its table. One that is no JSON is null, which the model refuses.
  private var files: [String: [Model.Line]] {
    let names = [Setup.witness] + setup.sinks.map(\.name)
    return Dictionary(
      uniqueKeysWithValues: names.map { name in
        let lines = ((try? Files.read(machine.folder[name + ".ndjson"])) ?? []).split(separator: .newline)
        let written = lines.map { (try? JSON(parsing: Array($0))) ?? .null }
        return (name, (written + records(inTableAt: machine.folder[name + ".db"])).map(Model.Line.init))
      })
  }

  private var violation: Model.Violation? {
    let network = machine.network.state.current
    history.elapsed = machine.elapsed
    let model = Model(
      setup: setup, services: network.services, receivers: network.receivers, files: files, history: history)
    do { try model.check() } catch { return error }
    return nil
  }
}

extension Setup {
  fileprivate func applying(_ edit: Scenario.Edit) -> Setup {
    var edited = self
    switch edit {
    case .none: break
    case .period(let number, let seconds): edited.feeds[number % feeds.count].everySeconds = seconds
    case .liftQuota(let number): edited.feeds[number % feeds.count].quota = nil
    case .extraStep(let number):
      // Only a feed's records are sure to differ from each other, so that the step drops none.
      guard let index = streams.index(wrapping: number), streams[index].source == .from,
        feeds.contains(where: { $0.name == streams[index].reads[0] })
      else { break }
      edited.streams[index].hasExtraStep.toggle()
    case .sinkOption(let number):
      if let index = sinks.index(wrapping: number) { edited.sinks[index].revision += 1 }
    case .widenSink(let number, let name):
      guard let index = sinks.index(wrapping: number) else { break }
      let name = names[name % names.count]
      if !sinks[index].reads.contains(name) { edited.sinks[index].reads.append(name) }
    }
    return edited
  }
}
