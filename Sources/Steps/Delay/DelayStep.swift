struct DelayStep: StepKind {
  static let name = "delay"
  static let summary = "Emits each record this much later."

  let options: Duration

  /// All groups share one queue, which keeps the records in order. So the state does not depend on `groupBy`.
  func stateIdentity(groupBy: JSON) -> JSON? { JSON.null }

  static func heldRecords(in storage: StepStorage) -> Int { storage.queuedRecords }

  func makeStage(in context: StepContext) -> Stage {
    let runner = MachineRunner(Delay<GroupedRecord>(for: options), in: context) { held, _ in
      context.emit(held.record, held.group)
    }
    return { runner.receive(GroupedRecord(record: $0, group: $1), group: .ungrouped) }
  }
}
