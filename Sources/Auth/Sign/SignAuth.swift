import Platform
import PluginKit

/// Query parameters and headers that templates work out from the request, for a service with a signature of its own.
struct SignAuth: AuthKind {
  static let name = "sign"
  static let summary = "Query parameters and headers whose templates read `$request`, anew for each try."

  struct Options: PluginOptions {
    @Option("Headers to add, after `query`.", as: OptionType(.dictionary(.text), variables: ["request"]))
    var headers: LateOption<Parameters>?
    @Option("Query parameters to add, in order.", as: OptionType(.dictionary(.text), variables: ["request"]))
    var query: LateOption<Parameters>?

    func validate() throws(OptionError) {
      if headers == nil && query == nil { throw OptionError("give headers, query or both") }
      for (name, option) in [("headers", headers), ("query", query)] {
        if case .template = option?.input.setting { throw OptionError("write it as a mapping", option: name) }
        for entry in SignAuth.entries(of: option) {
          if let mistake = entry.mistakeInKey { throw OptionError(mistake, option: "\(name).\(entry.name)") }
        }
      }
    }
  }

  private let query: [SignEntry]
  private let headers: [SignEntry]

  init(options: Options) {
    query = Self.entries(of: options.query)
    headers = Self.entries(of: options.headers)
  }

  var addedParameters: [String] { query.map(\.name) }

  var secrets: [String] { (query + headers).flatMap(\.secrets) }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) throws(FetchError) {
    guard var address = WebAddress(exchange.url) else { return }
    var request: JSONObject = [
      "method": .string(exchange.method), "path": .string(address.path), "query": .string(address.encodedQuery ?? ""),
      "body": .string(exchange.body?.text ?? ""), "time": JSON(context.now.unixSeconds),
    ]
    for entry in query {
      address.append(query: [entry.name: try value(of: entry, for: request, in: context)])
      request["query"] = .string(address.encodedQuery ?? "")
    }
    exchange.url = address.description
    exchange.volatileParameters += addedParameters
    for entry in headers {
      guard let value = try value(of: entry, for: request, in: context) else { continue }
      exchange.headers.replace(entry.name, with: value)
    }
  }

  /// Nil if the template comes out null.
  private func value(of entry: SignEntry, for request: JSONObject, in context: AuthContext) throws(FetchError)
    -> String?
  {
    let value: String?
    do {
      value = try entry.value.value(at: context.now, variables: ["request": .object(request)])
    } catch {
      throw FetchError(.expression, "auth.sign: \(entry.name): \(error)")
    }
    if let value, entry.isSecret {
      context.mask(value)
      // The signature in `HMAC KEY_ID:SIGNATURE` may come back alone.
      if let last = value.split(whereSeparator: " :".contains).last { context.mask(String(last)) }
    }
    return value
  }

  private static func entries(of option: LateOption<Parameters>?) -> [SignEntry] {
    guard let input = option?.input else { return [] }
    let names: [String] =
      switch input.setting {
      case .mapping(let members): members.map(\.key)
      case .value(.object(let members)): members.keys
      default: []
      }
    return names.compactMap { name in
      guard let setting = input.setting[name], let value = LateOption<String>.read(input.with(setting)) else {
        return nil
      }
      return SignEntry(name: name, value: value)
    }
  }
}
