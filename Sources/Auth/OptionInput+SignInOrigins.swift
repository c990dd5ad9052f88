import Expressions
import PluginKit

// Whoever chooses the origin of a sign-in gets the password, so only the configuration may.
extension OptionInput {
  /// For the option `auth`. It throws if a URL for signing in would have another origin without the fetched data.
  func requireConfiguredSignInOrigins() throws(OptionError) {
    guard setting.contains(template: { _ in true }) else { return }
    var configured = self
    configured.record = .null
    configured.scope.variables = configuredVariables ?? scope.variables
    for kind in authKinds {
      for keys in kind.signInURLs {
        let path = [kind.name] + keys
        guard let found = origin(at: path[...]), found != configured.origin(at: path[...]) else { continue }
        throw OptionError(
          "fetched data may not choose where to sign in; write the scheme and the host in the configuration",
          option: path.joined(separator: "."))
      }
    }
  }

  /// Nil if there is no URL under those keys.
  private func origin(at path: ArraySlice<String>) -> String? {
    guard let key = path.first else {
      if case .template(let template, _) = setting, template.fixesOrigin {
        return WebAddress(template.literalPrefix)?.origin
      }
      guard let url = (try? json())?.string else { return nil }
      return WebAddress(url)?.origin
    }
    guard let mapping = try? resolved(), let member = mapping.setting[key] else { return nil }
    return with(member).origin(at: path.dropFirst())
  }
}
