struct FilterStep: StepKind {
  static let name = "filter"
  static let summary = "Keeps records for which it is neither false nor null."

  let options: StepExpression

  func makeStage(in context: StepContext) -> Stage {
    { record, group in
      if context.value(of: options.expression, for: record)?.isTruthy == true { context.emit(record, group) }
    }
  }
}
