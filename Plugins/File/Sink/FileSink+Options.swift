import Platform
import PluginKit
import Printing

extension FileSink {
  package struct Options: PluginOptions {
    @Option("The file. %Y, %m, %d and %H are the time in UTC.") var path: PathPattern
    @Option("When the file is set aside, and how many stay.") var rotate: Rotation?
    @OptionGroup var printing: LayoutOptions

    package init() {}
  }

  struct Rotation: PluginOptions {
    @Option("Begin a new file at this size.", as: .size) var size: Int?
    @Option("How many older files stay. By default, all.", as: .range(0...Int.max)) var keep: Int?
  }

  /// An absolute path that may hold `%Y %m %d %H`, and `%%` for a plain `%`.
  struct PathPattern: OptionValue {
    let text: String

    static var optionType: OptionType { OptionType(.text) }

    static func read(_ input: OptionInput) throws(OptionError) -> PathPattern? {
      guard let written = try input.json().text else { return nil }
      var rest = written[...]
      while let mark = rest.firstIndex(of: "%") {
        guard let letter = rest[mark...].dropFirst().first, "YmdH%".contains(letter) else {
          throw OptionError("a path may hold %Y, %m, %d and %H, and %% for a plain %")
        }
        rest = rest[mark...].dropFirst(2)
      }
      guard !written.isEmpty, !written.hasSuffix("/") else { throw OptionError(expected: "the path of a file") }
      if written.hasPrefix("~/"), let home = input.scope.variables[OptionInput.homeVariable]?.string {
        return PathPattern(String(written.dropFirst(2)), in: home)
      }
      return PathPattern(written, in: input.folder)
    }

    /// A `%` in the name of the folder is no pattern, so it is doubled.
    private init(_ pattern: String, in folder: String) {
      text = Path.join(folder.split(separator: "%", omittingEmptySubsequences: false).joined(separator: "%%"), pattern)
    }
  }

  package static func destination(of options: Options) -> SinkDestination? { .path(options.path.text) }
  package static func mistakes(in options: Options) -> [OptionMistake] { options.printing.mistakes }
}
