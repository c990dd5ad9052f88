import PluginKit
import Printing

/// The `stdout` sink.
package final class StdoutSink: BlockingSinkPlugin {
  package typealias Options = LayoutOptions

  package static let name = "stdout"
  package static let summary = "Prints records on standard output."
  package static let placement = SinkPlacement.everyNode
  package static let batchSize = 256 << 10
  package static let longestBackoff = Duration.seconds(2)

  package static func destination(of options: Options) -> SinkDestination? { .standardOutput }
  package static func mistakes(in options: Options) -> [OptionMistake] { options.mistakes }

  private var stream: StandardStream

  package init(options: Options, context: SinkContext) {
    stream = StandardStream(descriptor: context.standardOutput, layout: options.layout ?? .automatic, context: context)
  }

  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress { try stream.write(batch) }
}
