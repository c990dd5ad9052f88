struct FlatMapStep: StepKind {
  static let name = "flatMap"
  static let summary = "One poll for each record."
  static let callsPlugin = true

  struct Options: PluginOptions {
    @OptionGroup var call: CallOptions
    @Option("The most calls under way at once. 8 by default.", as: .range(1...Int.max)) var maxConcurrent = 8
  }

  let options: Options

  /// All groups share one queue, so the state does not depend on `groupBy`.
  func stateIdentity(groupBy: JSON) -> JSON? { JSON.null }

  func makeStage(in context: StepContext) -> Stage {
    let call = DependentCall(options.call, in: context)
    let queue = CallQueue(in: context, maxConcurrent: options.maxConcurrent)
    queue.start = { caller, done in
      call.plugin.poll(caller.record, []) { result in
        call.reportErrors(of: result, for: caller.record)
        for record in call.records(of: result, for: caller.record) { context.emit(record, caller.group) }
        done()
      }
    }
    return { queue.addAndStart(GroupedRecord(record: $0, group: $1)) }
  }
}
