struct SplitStep: StepKind {
  static let name = "split"
  static let summary = "A record for each result, which becomes its data."
  static let emitsMany = true

  let options: StepExpression

  func makeStage(in context: StepContext) -> Stage {
    { record, group in
      for (number, data) in context.values(of: options.expression, for: record).enumerated() {
        var part = record
        part[.id] = .string("\(record.id)#\(number)")
        part[.data] = data.object != nil ? data : ["value": data]
        context.emit(part, group)
      }
    }
  }
}
