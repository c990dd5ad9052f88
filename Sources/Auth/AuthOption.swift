import PluginKit

/// The option `auth` of plugins and sinks: a mapping that has one of the declared kinds as its key.
package struct AuthOption: OptionValue {
  /// For `HTTPRequest.authenticator`. Nil if a template left the credentials empty, as for a token that is optional.
  package let authenticator: (any Authenticator)?

  package static let optionType = OptionType(.mapping(authKinds.map { $0.declaration }))

  package static func read(_ input: OptionInput) throws(OptionError) -> AuthOption? {
    guard let input = try input.resolved() else { return nil }
    var given: [AuthOption] = []
    for kind in authKinds {
      if let option = try kind.option(in: input) { given.append(option) }
    }
    guard given.count <= 1 else {
      let names = authKinds.map { $0.name }
      throw OptionError("give one of \(names.dropLast().joined(separator: ", ")) and \(names.last ?? "")")
    }
    return given.first ?? AuthOption(authenticator: nil)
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
    } catch {
      throw OptionError(error.message, option: error.option.map { "\(name).\($0)" } ?? name)
    }
  }
}
