import Cron

struct CollectStep: StepKind {
  static let name = "collect"
  static let summary = "Gathers records into one of kind batch."

  struct Options: PluginOptions {
    @Option("Emit at this many records.", as: .range(1...Int.max)) var count: Int?
    @Option("Emit this long after the first record.") var within: Duration?
    @Option("Five fields as in Vixie cron, or @daily and its kin.") var cron: String?
    @Option("The zone of `cron`, such as Europe/Madrid. By default, the machine's.") var timeZone: String?
  }

  private let count: Int?
  private let within: Duration?
  private let schedule: CronSchedule?

  init(options: Options) throws(StepMistake) {
    count = options.count
    within = options.within
    guard let cron = options.cron else {
      if count == nil, within == nil { throw .missing("count, within or cron") }
      if options.timeZone != nil { throw .misplaced(option: "timeZone", message: "'timeZone' goes with 'cron'") }
      schedule = nil
      return
    }
    do {
      schedule = try CronSchedule(cron, timeZone: options.timeZone)
    } catch {
      let option = if case .unknownTimeZone = error { "timeZone" } else { "cron" }
      throw .invalid(option: option, message: error.description)
    }
  }

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  static func heldRecords(in storage: StepStorage) -> Int { storage.queuedRecords }

  func makeStage(in context: StepContext) -> Stage {
    let machine = Collect<Record>(count: count) { start in
      let scheduled = schedule.flatMap { context.host.clock.deadline(since: start, next: $0.next(after:)) }
      return [within.map { start + $0 }, scheduled].compactMap { $0 }.min()
    }
    let runner = MachineRunner(machine, in: context, firesEarly: within != nil, sharesRows: true) { batch, group in
      if let record = Record(batch: batch, at: context.host.now) { context.emit(record, group) }
    }
    context.prefetchGroups(of: runner.memory)
    return { runner.receive($0, group: $1) }
  }
}

extension Record {
  /// The record for a batch. It takes its id and origin from the batch's last record. Nil if the batch is empty.
  fileprivate init?(batch: [Record], at time: Instant) {
    guard let last = batch.last else { return nil }
    let item = Item(kind: "batch", id: last.id, data: ["items": .array(batch.map(\.json))])
    self.init(item, feed: last[.feed].string ?? "", plugin: last[.plugin].string, fetchedAt: time.iso8601Milliseconds)
    if let each = last[extra: .each], batch.allSatisfy({ $0[extra: .each] == each }) { self[extra: .each] = each }
  }
}
