struct SwitchToLatestStep: StepKind {
  static let name = "switchToLatest"
  static let summary = "One poll for each record; a new record cancels the one under way."
  static let callsPlugin = true

  struct Options: PluginOptions {
    @OptionGroup var call: CallOptions
    @Option("Go on polling for the latest record this often.") var every: Duration?
  }

  let options: Options

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  static func heldRecords(in storage: StepStorage) -> Int { storage.table(.queues).count }

  func makeStage(in context: StepContext) -> Stage {
    LatestCalls(DependentCall(options.call, in: context), every: options.every, in: context).receive
  }
}
