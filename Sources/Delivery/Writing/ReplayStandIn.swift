/// Takes the place, under `--replay`, of a sink whose messages no saved reply could answer. It sends nothing.
final class ReplayStandIn: BlockingSinkPlugin {
  static let name = "replay"
  static let summary = "Passes over the records of a replay."
  static let placement = SinkPlacement.oneNode
  static let earlierRunMessage = "a replay does not send the records of an earlier run"

  struct Options: PluginOptions {}

  /// The records up to here are real ones, which must wait for a real run.
  private var headBeforeReplay = 0

  init(options: Options, context: SinkContext) {}

  init(headBeforeReplay: Int) { self.headBeforeReplay = headBeforeReplay }

  func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    let record = batch[batch.startIndex]
    guard record.seq > headBeforeReplay else { throw SinkError(Self.earlierRunMessage) }
    return .written(through: record)
  }
}
