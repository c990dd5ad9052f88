import Configuration
import Expressions

extension PluginUse {
  /// The origins that the configuration itself names: those of the URL options, without any record, cursor or page.
  /// It is nil for a Swift plugin that has no URL option, and so chooses its own origin.
  package func namedOrigins(in scope: Scope) -> [WebAddress]? {
    let options = plugin.options.filter(\.shape.isURL)
    guard !options.isEmpty || plugin.isProgram else { return nil }
    let input = configuredInput(in: scope)
    return options.compactMap { option in
      guard let setting = with[option.name] else { return option.shownDefault?.string.flatMap(WebAddress.init) }
      if case .template(let template, _) = setting, template.fixesOrigin {
        return WebAddress(template.literalPrefix)
      }
      return ((try? input.with(setting).json())?.string ?? option.shownDefault?.string).flatMap(WebAddress.init)
    }
  }

  /// `namedOrigins`, if they are the same for every poll and so need be worked out only once.
  var fixedOrigins: [String]? {
    let areFixed = plugin.options.allSatisfy { option in
      guard option.shape.isURL, let setting = with[option.name] else { return true }
      if case .template(let template, _) = setting { return template.fixesOrigin }
      if case .value = setting { return true }
      return false
    }
    return areFixed ? namedOrigins(in: Scope(now: .distantPast, each: nil))?.map(\.origin) : nil
  }

  /// The options without any record, cursor or page.
  ///
  /// A declared option may need a record, and fail without one. It is left out, so that the others still name origins.
  func configuredInput(in scope: Scope) -> OptionInput {
    if let whole = try? self.input(scope: scope) { return whole }
    var input = OptionInput(with, scope: scope, folder: folder)
    guard case .mapping(let members) = declaredOptions else { return input }
    let values = members.map { ($0.key, (try? input.with($0.value).json()) ?? .null) }
    input.scope.variables["options"] = .object(JSONObject(values))
    return input
  }
}

extension OptionType.Shape {
  var isURL: Bool {
    switch self {
    case .url: true
    case .perPage(let shape): shape.isURL
    default: false
    }
  }
}
