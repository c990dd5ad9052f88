/// The options that say how a call's results are emitted.
struct CallOptions: PluginOptions {
  enum Emit: String, OptionChoice {
    case snapshot
  }

  @Option("Emit the record itself, with the results under this name in its data.") var into: String?
  @Option("`snapshot` emits all results as one record.") var emit: [Emit] = []
}

/// What the steps that call a plugin share: they report a call's errors and turn its result into records.
struct DependentCall {
  let plugin: CalledPlugin
  let into: String?
  private let emitsSnapshot: Bool
  private unowned let host: any StepHost

  init(_ options: CallOptions, in context: StepContext) {
    guard let plugin = context.calledPlugin else { preconditionFailure("the step must declare `callsPlugin`") }
    self.plugin = plugin
    into = options.into
    emitsSnapshot = options.emit.contains(.snapshot)
    host = context.host
  }

  /// Whether a call gives one record that holds the whole list.
  var emitsWholeList: Bool { emitsSnapshot || into != nil }

  func reportErrors(of result: CallResult, for record: Record) {
    for error in result.itemErrors { host.report(error, record: record) }
    if let failure = result.failure { host.report(failure, record: record) }
  }

  /// The records to emit for a call.
  /// - Parameter items: the items to emit one by one, if not all of the result's.
  func records(of result: CallResult, items: [Record]? = nil, for parent: Record) -> [Record] {
    let feed = parent[.feed].string ?? host.streamName
    let allItems = result.items.map(\.record)
    func child(_ record: Record) -> Record {
      var record = record
      record[extra: .each] = parent[extra: .each]
      record[extra: .parent] = .string(parent.id)
      return record
    }
    guard result.failure == nil else {
      let placeholder = plugin.placeholder.map {
        [child(Record(placeholder: $0, feed: feed, plugin: plugin.name, at: host.now))]
      }
      if let into { return [parent.adding(placeholder.map { .array($0.map(\.json)) } ?? .null, as: into)] }
      return (emitsSnapshot ? [] : items ?? allItems) + (placeholder ?? [])
    }
    guard emitsWholeList else { return items ?? allItems }
    let results =
      emitsSnapshot ? [child(Record(snapshot: allItems, feed: feed, plugin: plugin.name, at: host.now))] : allItems
    return into.map { [parent.adding(.array(results.map(\.json)), as: $0)] } ?? results
  }
}
