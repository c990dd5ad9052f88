import Formats
import Platform
import PluginKit

/// A body in any format, read whole into JSON values.
package struct Document: Sendable {
  /// The value of the body, or of one member of an archive.
  struct Part {
    let value: JSON
    var variants = ValueVariants()
    /// Its path in the archive.
    var path: String?
  }

  private(set) var parts: [Part] = []
  /// For an archive, the format of the last member.
  package private(set) var format = Format.text
  /// Single lines or rows that could not be read. The value holds the others.
  package private(set) var faults: [FormatError] = []
  /// What may have been misread.
  package private(set) var warnings: [String] = []
  private var itemCount = 0

  /// For several members of an archive, a list of their values.
  package var value: JSON { parts.count == 1 ? parts[0].value : .array(parts.map(\.value)) }

  /// Reads `bytes` as `format`, or as what they turn out to be. `name` is a path or a URL.
  package init(
    _ bytes: Bytes, format: Format? = nil, contentType: String? = nil, name: String? = nil, maxDepth: Int = 256
  ) throws(FormatError) {
    let settings = ReadingSettings(format: format, maxDepth: maxDepth)
    try self.init(bytes, contentType: contentType, name: name, settings: settings)
  }

  package init(_ bytes: Bytes, contentType: String?, name: String?, settings: ReadingSettings) throws(FormatError) {
    for (path, body) in try Body.unpacking(bytes, contentType: contentType, name: name, settings: settings) {
      do {
        let (format, content) = try body.read()
        try add(content, as: format, path: path, settings: settings)
      } catch {
        throw path.map(error.inFile) ?? error
      }
    }
  }

  init(_ content: BodyContent, as format: Format, settings: ReadingSettings) throws(FormatError) {
    try add(content, as: format, path: nil, settings: settings)
  }

  private mutating func add(_ content: BodyContent, as format: Format, path: String?, settings: ReadingSettings)
    throws(FormatError)
  {
    self.format = format
    switch content {
    case .value(let value, let variants): parts.append(Part(value: value, variants: variants, path: path))
    case .items(var reader):
      var items: [JSON] = []
      let maxItems = settings.maxItems
      while let result = try reader.next() {
        itemCount += 1
        guard itemCount <= maxItems else { throw settings.tooManyItems }
        switch result {
        case .success(let item): items.append(item)
        case .failure(let fault): faults.append(path.map(fault.inFile) ?? fault)
        }
      }
      parts.append(Part(value: .array(items), path: path))
      warnings += reader.warnings.map { warning in path.map { "\($0): \(warning)" } ?? warning }
    }
  }
}
