struct DebounceStep: StepKind {
  static let name = "debounce"
  static let summary = "Emits the last record once none has come for this long."

  let options: Duration

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  func makeStage(in context: StepContext) -> Stage { context.run(Debounce(for: options)) }
}
