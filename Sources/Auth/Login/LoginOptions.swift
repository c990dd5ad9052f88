import Expressions
import PluginKit

/// The option `auth.login`.
struct LoginOptions: PluginOptions {
  @Option("Where the login is sent.") var url: LoginURL
  @Option(
    "By default GET, or POST where there is a `form` or `body`.", as: .choice(["GET", "POST", "PUT", "PATCH"]))
  var method: String?
  @Option("A body of form fields.") var form: RepeatableParameters?
  @Option("The request's body. Text goes as it is, anything else as JSON.") var body: JSON?
  @Option("Headers of the login's requests.") var headers: Parameters?
  @Option("How the login itself is authorized: any other kind of `auth`.") var auth: LoginAuthOption?
  @Option("An expression over the reply that gives a token. Without it, the session is the cookies alone.")
  var token: Expression?
  @Option("The header that carries the bare token. By default it goes as `Authorization: Bearer`.") var header: String?
  @Option("How long a session lasts. By default, until the service refuses it.") var expires: Duration?
  @Option("A page to get first, for its cookies and hidden inputs.") var page: LoginPage?

  func validate() throws(OptionError) {
    if body != nil && form != nil { throw OptionError("give body or form, not both", option: "form") }
    if header != nil && token == nil { throw OptionError("it goes with token", option: "header") }
    if header?.isHTTPToken == false {
      throw OptionError("a header's name is one word of ASCII, without spaces, ':' or brackets", option: "header")
    }
    if expires == .zero { throw OptionError("it must be above zero", option: "expires") }
  }
}

/// The address of a login or of its page.
struct LoginURL: OptionValue {
  let address: WebAddress

  static var optionType: OptionType { .url }

  static func read(_ input: OptionInput) throws(OptionError) -> LoginURL? {
    guard let text = try String.read(input) else { return nil }
    guard let address = WebAddress(text), address.isHTTP else { throw OptionError("it is no http(s) URL") }
    return LoginURL(address: address)
  }
}

/// The option `auth` within a login. It lacks the kind `login`, since a declaration cannot contain itself.
struct LoginAuthOption: OptionValue {
  let authenticator: (any Authenticator)?

  static let optionType = AuthOption.mapping(of: authKinds.filter { $0.name != LoginAuth.name })

  static func read(_ input: OptionInput) throws(OptionError) -> LoginAuthOption? {
    try AuthOption.read(input).map { LoginAuthOption(authenticator: $0.authenticator) }
  }
}
