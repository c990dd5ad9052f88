struct DebounceStep: StepKind {
  static let name = "debounce"
  static let summary = "Emits the last record once none has come for this long."

  let options: Duration

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  static func heldRecords(in storage: StepStorage) -> Int { storage.table(.cells).count }

  func makeStage(in context: StepContext) -> Stage { context.run(Debounce(for: options)) }
}
