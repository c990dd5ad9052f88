struct MapStep: StepKind {
  static let name = "map"
  static let summary = "Sets these fields, all from the record as it came."

  let options: FieldExpressions

  func makeStage(in context: StepContext) -> Stage {
    let labels = options.fields.map { "map \($0.path)" }
    return { record, group in
      var mapped = record
      for (field, label) in zip(options.fields, labels) {
        guard let value = context.value(of: field.expression, for: record, label: label) else { return }
        mapped.set(field.path, to: value)
      }
      context.emit(mapped, group)
    }
  }
}
