import Platform
import PluginKit

/// The option `auth` of plugins and sinks: a mapping that has one of the declared kinds as its key.
package struct AuthOption: OptionValue {
  /// For `HTTPRequest.authenticator`. Nil if a template left the credentials empty, as for a token that is optional.
  package let authenticator: (any Authenticator)?

  package static let optionType = mapping(of: authKinds)

  package static func read(_ input: OptionInput) throws(OptionError) -> AuthOption? {
    try input.requireConfiguredSignInOrigins()
    guard let input = try input.resolved() else { return nil }
    var given: [(name: String, option: AuthOption)] = []
    for kind in authKinds {
      if let option = try kind.option(in: input) { given.append((kind.name, option)) }
    }
    guard given.count <= 1 else { throw OptionError("give only one of \(given.map(\.name).listed(with: "and"))") }
    return given.first?.option ?? AuthOption(authenticator: nil)
  }

  static func mapping(of kinds: [any AuthKind.Type]) -> OptionType {
    OptionType(.mapping(kinds.map { $0.declaration }))
  }
}

extension AuthKind {
  fileprivate static var declaration: OptionDeclaration {
    var declaration = OptionDeclaration(name: name, help: summary, shape: Options.optionType.shape)
    declaration.isSecret = isSecret
    declaration.check = { input throws(OptionError) in _ = try Options.read(input) }
    return declaration
  }

  /// Nil if the mapping lacks this kind's key, or if its value comes out null.
  fileprivate static func option(in mapping: OptionInput) throws(OptionError) -> AuthOption? {
    guard let setting = mapping.setting[name] else { return nil }
    do {
      return try Options.read(mapping.with(setting)).map { AuthOption(authenticator: Self(options: $0)) }
    } catch  where mapping.with(setting).readsStandInForSecret {
      // A replay has no real key to read, and sends no credentials anyway.
      return AuthOption(authenticator: nil)
    } catch {
      throw OptionError(error.message, option: error.option.map { "\(name).\($0)" } ?? name)
    }
  }
}

extension OptionInput {
  /// In a `plugin.yaml`, the key comes through `$options`.
  fileprivate var readsStandInForSecret: Bool {
    setting.holdsStandInForSecret
      || setting.uses(variable: "options") && Setting.value(scope.variables["options"] ?? .null).holdsStandInForSecret
  }
}

extension Setting {
  fileprivate var holdsStandInForSecret: Bool {
    switch self {
    case .value(let value): value.description.holds(Secrets.standIn)
    case .list(let elements): elements.contains(where: \.holdsStandInForSecret)
    case .mapping(let members): members.contains { $0.value.holdsStandInForSecret }
    case .template(let template, _): template.source.holds(Secrets.standIn)
    case .expression: false
    }
  }
}
