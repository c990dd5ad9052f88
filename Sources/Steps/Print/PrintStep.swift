struct PrintStep: StepKind {
  static let name = "print"
  static let summary = "Logs each record under this label."

  /// The label. By default it is the stream's name.
  let options: String?

  func makeStage(in context: StepContext) -> Stage {
    let stream = context.host.streamName
    return { record, group in
      context.host.log.info("\(options ?? stream): \(record.json)", about: stream)
      context.emit(record, group)
    }
  }
}
