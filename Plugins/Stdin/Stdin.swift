import Formats
import Platform
import PluginKit
import Reading

/// An item for each line of standard input.
package struct Stdin: SourcePlugin {
  package static let name = "stdin"
  package static let readsStandardInput = true
  package static let summary = "An item for each line of standard input"

  package struct Options: PluginOptions {
    @OptionGroup var item: ItemOptions

    package init() {}
  }

  private let options: Options
  private let input: LineInput

  package init(options: Options) { self.init(options: options, input: .standard) }

  init(options: Options, input: LineInput) {
    self.options = options
    self.input = input
  }

  package var behavior: SourceBehavior { SourceBehavior(emitsEveryItem: true, lifetime: .process, requests: 0) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    let mapping = ItemMapping(options.item, in: context)
    let next = input.nextLines(limit: context.limits.bodySize, on: context.scheduler)
    return Unfold(first: next) { $0.isEmpty ? nil : next }.compactMap { lines in
      lines.isEmpty ? nil : page(of: lines, by: mapping, limits: context.limits)
    }
  }

  private func page(of lines: [LineSplitter.Line], by mapping: ItemMapping, limits: Limits) -> Page {
    var values: [JSON] = []
    var errors: [FetchError] = []
    for line in lines {
      guard let bytes = line.bytes else {
        errors.append(FetchError(.limit, "line \(line.number) of standard input is longer than limits.bodySize"))
        continue
      }
      values.append(
        (try? JSON(parsing: bytes, maxDepth: limits.depth)) ?? ["text": .string(CharacterSets.utf8(bytes).text)])
    }
    var page = mapping.page(of: values)
    page.errors += errors
    return page
  }
}
