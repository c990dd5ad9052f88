import Configuration

/// The `flatMap` step: one call for each record, a bounded number at a time.
struct FlatMap {
  let queue: CallQueue

  init(_ definition: CallDefinition, maxConcurrent: Int, at place: StepStorage, _ next: @escaping Downstream) {
    let context = place.context
    queue = CallQueue(at: place, maxConcurrent: maxConcurrent)
    queue.start = { call, done in
      context.host.call(definition.source, for: call.record, stream: context.name, memory: []) { result in
        context.reportFaults(of: result, for: call.record)
        for record in definition.records(of: result, fresh: result.items.map(\.record), for: call.record, in: context) {
          next(record, call.group)
        }
        done()
      }
    }
  }

  func receive(_ record: Record, group: Group) { queue.addAndStart(Grouped(record: record, group: group)) }
}
