struct ScanStep: StepKind {
  static let name = "scan"
  static let summary = "Carries a state from record to record, as data.state."

  struct Options: PluginOptions {
    @Option("The first state.") var initial: JSON = .null
    @Option("The new state, from the record and $state.", as: OptionType(.expression(variables: ["state"])))
    var next: StepExpression
  }

  let options: Options

  func stateIdentity(groupBy: JSON) -> JSON? { [groupBy, options.initial, options.next.source] }

  func makeStage(in context: StepContext) -> Stage {
    let next = options.next.expression
    let scan = context.apply(
      Scan<Record, JSON>(options.initial) { state, record in
        context.value(of: next, for: record, variables: ["state": state])
      })
    return { record, group in
      for state in scan(record, group) { context.emit(record.adding(state, as: "state"), group) }
    }
  }
}
