struct WindowStep: StepKind {
  static let name = "window"
  static let summary = "Adds the count, sum, mean, min, max, first and last of the latest values, as data.window."

  struct Options: PluginOptions {
    @Option("The number to take from each record.") var value: StepExpression
    @Option("The most records in the window.", as: .range(1...Int.max)) var count: Int?
    @Option("How long a record stays in the window.") var within: Duration?
  }

  private let options: Options

  init(options: Options) throws(StepMistake) {
    if options.count == nil, options.within == nil { throw .missing("count or within") }
    self.options = options
  }

  func stateIdentity(groupBy: JSON) -> JSON? { [groupBy, options.value.source] }

  func makeStage(in context: StepContext) -> Stage {
    let expression = options.value.expression
    let windows = SlidingWindows(count: options.count, within: options.within, in: context)
    return { record, group in
      guard let value = context.value(of: expression, for: record) else { return }
      guard let number = value.number, number.double.isFinite else {
        let found = value.number == nil ? "of type \(value.typeName)" : "not finite"
        let advice = value.string == nil ? "" : "; convert text with tonumber"
        let message = "window: the value \(expression.source) must be a number, but is \(found)\(advice)"
        return context.host.report(FetchError(.expression, message), record: record)
      }
      context.emit(record.adding(windows.add(number, to: group), as: "window"), group)
    }
  }
}
