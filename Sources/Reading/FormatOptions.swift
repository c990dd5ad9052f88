import PluginKit

/// The options of all formats. As a property of a plugin's options, it declares them at that level.
struct FormatOptions: Decodable, Declaring, Sendable {
  /// The options of each format of which the user has set at least one.
  private var values: [any PluginOptions] = []
  /// The first format that these options say the body is in.
  private(set) var chosenFormat: Format?

  private static let optionNames = Format.allCases.map { (format: $0, names: $0.kind.declarations.map(\.name)) }

  init() {}

  init(from decoder: any Decoder) throws {
    let input = try OptionInput(from: decoder)
    for (format, names) in Self.optionNames where names.contains(where: { input.setting[$0] != nil }) {
      let (options, choosesFormat) = try format.kind.decodeOptions(input)
      values.append(options)
      if choosesFormat, chosenFormat == nil { chosenFormat = format }
    }
  }

  func declarations(named name: String) -> [OptionDeclaration] { Format.allCases.flatMap { $0.kind.declarations } }

  /// Nil if the user has set none of that format's options.
  func of<Kind: FormatKind>(_ kind: Kind.Type) -> Kind.Options? {
    values.lazy.compactMap { $0 as? Kind.Options }.first
  }
}

extension FormatKind {
  fileprivate static var declarations: [OptionDeclaration] { Options.declarations }

  fileprivate static func decodeOptions(_ input: OptionInput) throws(OptionError) -> (
    any PluginOptions, choosesFormat: Bool
  ) {
    let options = try Options.decode(input)
    return (options, isChosen(by: options))
  }
}
