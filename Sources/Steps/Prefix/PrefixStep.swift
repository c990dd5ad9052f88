struct PrefixStep: StepKind {
  static let name = "prefix"
  static let summary = "Stops after this many records, for good."
  static let optionType = OptionType.range(0...Int.max)

  let options: Int

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  func makeStage(in context: StepContext) -> Stage {
    let prefix = context.apply(Prefix<Record>(options))
    return { record, group in
      for passed in prefix(record, group) { context.emit(passed, group) }
    }
  }
}
