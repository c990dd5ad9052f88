import Hashing

struct RemoveDuplicatesStep: StepKind {
  static let name = "removeDuplicates"
  static let summary = "Drops a record whose content, or this value, equals that of the one before."

  /// Without an expression, the record's content is compared.
  let options: StepExpression?

  func stateIdentity(groupBy: JSON) -> JSON? { [groupBy, options?.source ?? .null] }

  func makeStage(in context: StepContext) -> Stage {
    let removeDuplicates = context.apply(RemoveDuplicates<Digest>(by: ==))
    return { record, group in
      guard let value = comparedValue(of: record, in: context) else { return }
      if !removeDuplicates(Digest(of: value), group).isEmpty { context.emit(record, group) }
    }
  }

  private func comparedValue(of record: Record, in context: StepContext) -> JSON? {
    guard let options else { return record.content }
    return context.value(of: options.expression, for: record)
  }
}
