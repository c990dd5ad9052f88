/// A kind of sink of your own. Pass it to `Program.main(plugins:sinks:)`.
///
/// It gets each record in order and at least once, from one thread at a time, which it may block. Its cursor, the
/// option `retry`, pausing and resending are handled for it. In a cluster, one node delivers for all.
public protocol SinkPlugin: SendableMetatype {
  /// The keys beside `type`. Only a `RecordTemplate` holds templates.
  associatedtype Options: PluginOptions

  /// What users write after `type:`.
  static var name: String { get }
  static var summary: String { get }

  /// Called when the sink starts, and again after each fault, so this is the place to connect.
  init(options: Options, context: SinkContext) throws

  /// Delivers one record, and returns once it is safe.
  ///
  /// Throw a `SinkRefusal` if the receiver will not take this record; the error of a template counts as one. Any other
  /// error is a fault that may pass: the sink is released, made anew after a pause, and given the same record, for ever.
  mutating func write(_ record: SinkRecord) throws
}

/// Runs a `SinkPlugin` as one of the program's own sinks.
private final class PublicSinkAdapter<Plugin: SinkPlugin>: BlockingSinkPlugin {
  typealias Options = Plugin.Options

  static var name: String { Plugin.name }
  static var summary: String { Plugin.summary }
  static var placement: SinkPlacement { .oneNode }
  static var takesRetry: Bool { true }

  private let options: Options
  private let context: SinkContext
  private var plugin: Plugin?

  init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
  }

  func open(at position: StoredPosition) throws -> SinkProgress {
    plugin = try Plugin(options: options, context: context)
    return SinkProgress()
  }

  func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    let record = batch[batch.startIndex]
    do {
      try plugin?.write(record)
      return .written(through: record)
    } catch let refusal as SinkRefusal {
      return SinkProgress(refusal: refusal)
    } catch let error as FetchError where error.kind == .expression {
      return .refused(error)
    }
  }

  func close() { plugin = nil }
}

extension SinkPlugin {
  fileprivate static var sinkType: SinkType { SinkType(PublicSinkAdapter<Self>.self) }
}

extension [SinkType] {
  /// These kinds and a user's own. One of those replaces a standard kind of its name, so a release can add any name.
  package func adding(_ plugins: [any SinkPlugin.Type]) -> [SinkType] {
    var types = self
    for own in plugins.map({ $0.sinkType }) {
      if let place = types.firstIndex(where: { $0.name.looseName == own.name.looseName }) {
        types[place] = own
      } else {
        types.append(own)
      }
    }
    return types
  }
}
