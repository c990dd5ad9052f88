struct ThrottleStep: StepKind {
  static let name = "throttle"
  static let summary = "Emits at once, then at most the latest record in each such span."

  let options: Duration

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  static func heldRecords(in storage: StepStorage) -> Int { storage.table(.cells).count }

  func makeStage(in context: StepContext) -> Stage { context.run(Throttle(for: options)) }
}
