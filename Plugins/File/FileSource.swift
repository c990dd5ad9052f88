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
    Request<FilePages, FetchError> { fulfil in
      let read = SettledRead(options.path, in: context) { result in
        fulfil(Result { () throws(FetchError) in try FilePages(result.get(), options: options, in: context) })
      }
      read.attempt()
      return AnyCancellable { read.cancel() }
    }
    .pages()
  }
}

/// The pages of a file, with its path in every message.
private struct FilePages: PageReader {
  private let file: FileContent
  private let path: String
  private let reader: BodyReader

  init(_ file: FileContent, options: FileSource.Options, in context: PollContext) throws(FetchError) {
    self.file = file
    path = options.path
    do {
      reader = try Reader(options.reading, in: context).open(file.body, contentType: nil, name: options.path)
    } catch {
      throw error.placed(at: options.path)
    }
  }

  var isAtEnd: Bool { reader.isAtEnd }

  func nextPage() throws(FetchError) -> Page {
    var page: Page
    do { page = try reader.nextPage() } catch { throw error.placed(at: path) }
    page.errors = page.errors.map { $0.placed(at: path) }
    page.warnings = page.warnings.map { "\(path): \($0)" }
    if file.body.count == 0, !file.hasOnlyGrown {
      page.warnings.append("\(path) has been emptied, so all of its items are taken to be gone")
    }
    if isAtEnd { page.cursor = file.cursor }
    return page
  }
}
