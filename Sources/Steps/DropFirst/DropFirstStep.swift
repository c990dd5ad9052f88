struct DropFirstStep: StepKind {
  static let name = "dropFirst"
  static let summary = "Skips this many records, once."
  static let optionType = OptionType.range(0...Int.max)

  let options: Int

  func stateIdentity(groupBy: JSON) -> JSON? { groupBy }

  func makeStage(in context: StepContext) -> Stage {
    let dropFirst = context.apply(DropFirst<Record>(options))
    return { record, group in
      for passed in dropFirst(record, group) { context.emit(passed, group) }
    }
  }
}
