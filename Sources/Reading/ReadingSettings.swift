import Formats
import PluginKit

/// The options and limits that decide how bytes become a value.
package struct ReadingSettings: Sendable {
  /// The format that the user has chosen, by `format` or by one of its options.
  var format: Format?
  /// Whether it was chosen by `format` itself.
  var isFormatExplicit = false
  var charset: String?
  var member: String?
  var formatOptions = FormatOptions()
  var limits = Limits()

  /// An item can be two bytes in a body but takes a kilobyte as a record, so the body's size does not bound memory.
  var maxItems: Int { max(1 << 20, limits.bodySize / 32) }

  var tooManyItems: FormatError {
    FormatError("the body has more than \(maxItems) items, the most that limits.bodySize allows", isLimit: true)
  }

  package init(_ options: ReadingOptions, limits: Limits = Limits()) {
    format = options.format ?? options.formatOptions.chosenFormat
    isFormatExplicit = options.format != nil
    charset = options.charset?.name
    member = options.member
    formatOptions = options.formatOptions
    self.limits = limits
  }

  init(format: Format?, maxDepth: Int) {
    self.format = format
    isFormatExplicit = format != nil
    limits.depth = maxDepth
  }
}
