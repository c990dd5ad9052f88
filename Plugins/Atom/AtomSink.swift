import Glibc
import Platform
import PluginKit

/// The `atom` sink. Its entries are its checkpoint, so they outlast the journal, and the file is only their picture.
package final class AtomSink: BlockingSinkPlugin {
  package static let name = "atom"
  package static let summary = "Keeps an Atom file of the newest records."
  package static let placement = SinkPlacement.everyNode
  package static let batchSize = 2 << 20
  package static let longestBackoff = Duration.seconds(2)
  package static let takesRetry = true

  package struct Options: PluginOptions {
    @Option("The file.", as: .path) var path: String
    @Option("The feed's title. By default, the sink's name.") var title: String?
    @Option("The address of the site that the feed belongs to.", as: .url) var link: String?
    @Option("How many entries it holds.", as: .range(1...10_000)) var entries = AtomEntries.usualLimit

    package init() {}
  }

  package static func mistakes(in options: Options) -> [OptionMistake] {
    guard options.path.holds("{{") else { return [] }
    return [OptionMistake("'path' takes no template; give each file a sink of its own", at: .value("path"))]
  }

  package static func destination(of options: Options) -> SinkDestination? { .path(options.path) }

  private let options: Options
  private let context: SinkContext
  private var entries = AtomEntries()

  package init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
  }

  /// Writes the file, in case it is missing or the options have changed.
  package func open(at position: StoredPosition) throws -> SinkProgress {
    let stored = AtomEntries(stored: position.checkpoint)
    entries = stored ?? AtomEntries()
    // A new state leaves the file of an earlier one until it has a record.
    if stored != nil || !Files.exists(options.path) { try publish([]) }
    return SinkProgress()
  }

  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    try publish(batch)
    return SinkProgress(writtenThrough: batch.last?.seq, checkpoint: entries.stored)
  }

  private func publish(_ records: ArraySlice<SinkRecord>) throws {
    entries.add(records, limit: options.entries)
    let document = entries.document(
      title: options.title ?? context.name, link: options.link, identity: "\(context.storedName) \(options.link ?? "")")
    let existing = stat(path: options.path)
    // Renaming over a device such as /dev/null would remove it.
    guard existing?.isRegular ?? true else { throw SinkError("\(options.path) is not a regular file") }
    // An unchanged file keeps its time, by which a web server tells readers that there is no news.
    guard (try? Files.read(options.path, limit: document.count)) != document else { return }
    try Files.makeFolder(Path.folder(of: options.path))
    try Files.replace(options.path, with: document, mode: existing.map { $0.st_mode & 0o777 } ?? 0o644)
  }
}
