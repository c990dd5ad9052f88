struct FlatMapStep: StepKind {
  static let name = "flatMap"
  static let summary = "One poll for each record."
  static let callsPlugin = true
  static let keepsFailedCalls = true

  struct Options: PluginOptions {
    @OptionGroup var call: CallOptions
    @Option("The most calls under way at once. 8 by default.", as: .range(1...Int.max)) var maxConcurrent = 8
  }

  let options: Options

  /// All groups share one queue, so the state does not depend on `groupBy`.
  func stateIdentity(groupBy: JSON) -> JSON? { JSON.null }

  static func heldRecords(in storage: StepStorage) -> Int { storage.table(.queues).count + storage.table(.waits).count }

  func makeStage(in context: StepContext) -> Stage {
    let call = DependentCall(options.call, in: context)
    let queue = CallQueue(in: context, maxConcurrent: options.maxConcurrent)
    let failedCalls = FailedCalls(of: call.plugin, queue: queue, maxConcurrent: options.maxConcurrent, in: context)
    queue.start = { [weak failedCalls] caller, ticket, done in
      let poll = failedCalls?.isRetry(ticket: ticket) == true ? call.plugin.pollWithoutRetries : call.plugin.poll
      return poll(caller.record, []) { result in
        defer { done() }
        if failedCalls?.keep(caller, ticket: ticket, failure: result.failure) == true { return }
        call.reportErrors(of: result, for: caller.record)
        for record in call.records(of: result, for: caller.record) { context.emit(record, caller.group) }
      }
    }
    return { record, group in
      withExtendedLifetime(failedCalls) { queue.addAndStart(GroupedRecord(record: record, group: group)) }
    }
  }
}
