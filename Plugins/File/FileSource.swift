import Platform
import PluginKit
import Reading

/// The items in a local file.
package struct FileSource: SourcePlugin {
  package static let name = "file"
  package static let summary = "A local file of JSON, YAML, XML, CSV, xlsx or text, read again when it changes"

  package struct Options: PluginOptions {
    @Option("The file.", as: .path) var path: String
    @OptionGroup var reading: ReadingOptions

    package init() {}
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(watchedFiles: [options.path], requests: 0) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    Request<Page, FetchError> { fulfil in
      let read = SettledRead(options.path, in: context) { result in
        fulfil(Result { () throws(FetchError) in try page(of: result.get(), in: context) })
      }
      read.attempt()
      return AnyCancellable { read.cancel() }
    }
  }

  private func page(of file: FileContent, in context: PollContext) throws(FetchError) -> Page {
    do {
      var page = try Reader(options.reading, in: context).page(of: file.bytes, name: options.path)
      page.errors = page.errors.map { $0.placed(at: options.path) }
      page.warnings = page.warnings.map { "\(options.path): \($0)" }
      if file.bytes.isEmpty, !file.continues(context.cursor) {
        page.warnings.append("\(options.path) has been emptied, so all of its items are taken to be gone")
      }
      page.cursor = file.cursor
      return page
    } catch {
      throw error.placed(at: options.path)
    }
  }
}
