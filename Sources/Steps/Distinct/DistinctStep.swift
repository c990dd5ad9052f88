struct DistinctStep: StepKind {
  static let name = "distinct"
  static let summary = "Drops a record whose value has passed lately."

  struct Options: PluginOptions {
    @Option("The value. Null always passes.") var by: StepExpression
    @Option("How long a value is remembered. 30d by default.") var within: Duration = .seconds(30 * 86_400)
  }

  let options: Options

  func stateIdentity(groupBy: JSON) -> JSON? { [groupBy, options.by.source] }

  func makeStage(in context: StepContext) -> Stage {
    let expression = options.by.expression
    let passed = PassedValues(of: expression, within: options.within, in: context)
    return { record, group in
      guard let value = context.value(of: expression, for: record) else { return }
      if value.isNull || passed.insert(value, group: group) { context.emit(record, group) }
    }
  }
}
