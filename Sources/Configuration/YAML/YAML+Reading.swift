import Formats
import Platform
@_exported import YAML

extension SourceFile {
  static let sizeLimit = 64 << 20

  /// - Parameter bytes: the file's content, in any character set.
  convenience init(path: String, bytes: Bytes) { self.init(path: path, utf8: CharacterSets.utf8(bytes)) }

  convenience init(reading path: String) throws(SystemError) {
    self.init(path: path, bytes: try Files.read(path, limit: Self.sizeLimit))
  }
}

extension YAMLComposer {
  /// Reads a file of one document. An empty file is null. The root is nil after a mistake that stops the reading.
  static func document(in file: SourceFile) -> (root: YAMLNode?, mistakes: [Diagnostic]) {
    let result = documents(in: file, for: .configuration)
    var mistakes = result.mistakes.map { Diagnostic($0.message, at: $0.position) }
    guard let documents = result.documents else { return (nil, mistakes) }
    mistakes += documents.dropFirst().map {
      Diagnostic("a second document starts here; remove the '---' above it", at: $0.position)
    }
    return (documents.first ?? YAMLNode(nullAt: Position(file: file, line: 1, column: 1)), mistakes)
  }
}

extension YAMLNode {
  /// Reads a file of one document. An empty file is null.
  package init(reading path: String) throws(Diagnostics) {
    let file: SourceFile
    do {
      file = try SourceFile(reading: path)
    } catch {
      throw Diagnostics([Diagnostic(error.description, at: nil)], files: [path])
    }
    try self.init(file)
  }

  package init(parsing text: String, path: String) throws(Diagnostics) {
    try self.init(SourceFile(path: path, bytes: Bytes(text.utf8)))
  }

  private init(_ file: SourceFile) throws(Diagnostics) {
    let (root, mistakes) = YAMLComposer.document(in: file)
    guard let root, mistakes.isEmpty else { throw Diagnostics(mistakes, files: [file.path]) }
    self = root
  }
}
