import Hashing
import Platform
import PluginKit

/// A request as a recording holds it: its secrets are `***`, and its volatile parameters are gone.
struct SavedRequest: Sendable {
  /// Masks the stand-in for a secret that is unset in a replay.
  static let placeholder = Secrets([Secrets.standIn])

  var method: String
  /// The URL up to its query.
  var location: String
  var query: Parameters
  /// Nil in a recording that answers whatever the body is.
  var body: String?

  /// Takes a URL as a person or the recorder wrote it.
  init(method: String, url: String) {
    let url = WebAddress(url)?.description ?? url
    let location = url.utf8.prefix { $0 != UInt8(ascii: "?") }
    self.method = method.uppercased()
    self.location = String(decoding: location, as: UTF8.self)
    query = Parameters(encoded: String(decoding: url.utf8[location.endIndex...].dropFirst(), as: UTF8.self))
  }

  init(_ exchange: Exchange, secrets: Secrets) {
    func masked(_ text: String) -> String { Self.placeholder.masked(secrets.masked(text)) }
    func masked(_ name: String, _ value: String) -> String {
      Secrets.isSecret(name: name, value: value, pageTokens: exchange.pageTokens)
        ? Secrets.mask : masked(secrets.maskedInQuery(value))
    }
    func masked(_ parameters: Parameters) -> Parameters {
      let lasting = parameters.entries.filter { !exchange.volatileParameters.contains($0.name) }
      return Parameters(lasting.map { (masked($0), masked($0, $1)) })
    }
    func masked(_ value: JSON, name: String) -> JSON {
      switch value {
      case .string(let text): .string(masked(name, text))
      case .array(let elements): .array(elements.map { masked($0, name: name) })
      case .object(let members): .object(JSONObject(members.map { (masked($0.key), masked($0.value, name: $0.key)) }))
      default: value
      }
    }
    self.init(method: exchange.method, url: exchange.url)
    let path = WebAddress(location)?.path ?? ""
    if location.hasSuffix(path) { location = String(location.dropLast(path.count)) + secrets.maskedInPath(path) }
    location = masked(location)
    query = masked(query)
    guard let text = exchange.body?.text, !text.isEmpty else { return }
    switch Body(text) {
    case .json(let value): body = masked(value, name: "").description
    case .form(let fields): body = Self.written(masked(fields))
    case .text(let text): body = masked(text)
    }
  }

  /// `GET https://example.com/items?key=***`.
  var line: String { "\(method) \(location)" + (query.entries.isEmpty ? "" : "?" + Self.written(query)) }

  /// Equal for requests that the same recording answers.
  var key: Digest {
    let target = Digest(of: "\(method) \(location)").followed(by: Self.digest(of: query))
    switch body.map(Body.init) {
    case nil: return target
    case .json(let value): return target.followed(by: Digest(of: value))
    case .form(let fields): return target.followed(by: Self.digest(of: fields))
    case .text(let text): return target.followed(by: Digest(of: text))
    }
  }

  var withoutBody: SavedRequest {
    var request = self
    request.body = nil
    return request
  }

  private static func digest(of parameters: Parameters) -> Digest {
    let shown = parameters.entries.filter { $0.value != Secrets.mask }
    return Digest(of: Parameters(shown.sorted(by: <)).encoded)
  }

  private static func written(_ parameters: Parameters) -> String {
    parameters.entries.map { WebAddress.encode($0) + "=" + ($1 == Secrets.mask ? $1 : WebAddress.encode($1)) }
      .joined(separator: "&")
  }

  /// The kind of a body is judged by its content, since a recording has no request headers.
  private enum Body {
    case json(JSON)
    case form(Parameters)
    case text(String)

    init(_ text: String) {
      if let value = try? JSON(parsing: text) {
        self = .json(value)
      } else if text.utf8.contains(UInt8(ascii: "=")), text.utf8.allSatisfy({ $0 > 0x20 }) {
        self = .form(Parameters(encoded: text))
      } else {
        self = .text(text.split(whereSeparator: \.isNewline).joined(separator: "\n"))
      }
    }
  }
}
