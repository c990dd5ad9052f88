struct AlertStep: StepKind {
  static let name = "alert"
  static let summary = "Emits once when a condition begins to hold, and once when it is clear again."

  struct Options: PluginOptions {
    @Option("The condition.") var when: StepExpression
    @Option("Ends the alert. By default, the first record for which `when` does not hold.") var clear: StepExpression?
    @Option("Fire only once `when` has held for this long.") var `for`: Duration?
    @Option("Emit a firing alert again this often.") var `repeat`: Duration?
  }

  let options: Options

  func stateIdentity(groupBy: JSON) -> JSON? { [groupBy, options.when.source] }

  static func heldRecords(in storage: StepStorage) -> Int { storage.table(.waits).count }

  func makeStage(in context: StepContext) -> Stage { Alerts(options, in: context).receive }
}
