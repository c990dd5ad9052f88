import Expressions
import PluginKit

/// The option `paginate`: how a reply leads to the next page.
struct Paging: OptionValue {
  enum Style {
    case link
    case next(Expression)
    case token(Expression)
    case page(first: Int)
    case offset(first: Int)
  }

  let style: Style
  /// The query parameter for the token, page or offset.
  var parameter: String?
  var until: Expression?
  var size: Int?

  private struct Keys: PluginOptions {
    @Option("An expression over the body that gives the next page's URL.") var next: Expression?
    @Option("An expression over the body that gives the next page's token.") var token: Expression?
    @Option("The first page's number; each page adds one.") var page: Int?
    @Option("The first item's offset; each page adds its count of items.") var offset: Int?
    @Option("The query parameter for the token, page or offset. Templates also read it as `$page`.") var param: String?
    @Option("An expression over the body. If it is true, this page is the last.") var until: Expression?
    @Option("The size of a full page. A page with fewer items is the last.", as: .range(1...Int.max)) var size: Int?
  }

  static var optionType: OptionType { OptionType(.either(scalar: .choice(["link"]), mapping: Keys.optionType.shape)) }

  static func read(_ input: OptionInput) throws(OptionError) -> Paging? {
    guard let input = try input.resolved() else { return nil }
    if case .value(.string) = input.setting { return Paging(style: .link) }
    let keys = try Keys.decode(input)
    let paging = Paging(style: try style(of: keys), parameter: keys.param, until: keys.until, size: keys.size)
    if paging.followsURLs && keys.param != nil {
      throw OptionError("it goes with token, page or offset" + (keys.next == nil ? "" : ", not next"), option: "param")
    }
    return paging
  }

  private static func style(of keys: Keys) throws(OptionError) -> Style {
    switch (keys.next, keys.token, keys.page, keys.offset) {
    case (let next?, nil, nil, nil): return .next(next)
    case (nil, let token?, nil, nil): return .token(token)
    case (nil, nil, let first?, nil): return .page(first: first)
    case (nil, nil, nil, let first?): return .offset(first: first)
    case (nil, nil, nil, nil) where keys.until != nil || keys.size != nil: return .link
    default: throw OptionError("give one of next, token, page and offset")
    }
  }

  /// The name of the style, which a stored position must match.
  var styleName: String {
    switch style {
    case .link, .next: "url"
    case .token: "token"
    case .page: "page"
    case .offset: "offset"
    }
  }

  var expression: Expression? {
    switch style {
    case .next(let expression), .token(let expression): expression
    case .link, .page, .offset: nil
    }
  }

  private var followsURLs: Bool { styleName == "url" }

  /// Whether only `{{ $page }}` can make one page's request differ from another's.
  var needsPageVariable: Bool { !followsURLs && parameter == nil }

  /// Whether `size` or `until` ends the list at a reply that has been read to its end.
  func isLastPage(_ reply: OpenReply) throws(FetchError) -> Bool {
    if let size, reply.itemCount < size { return true }
    return try reply.evaluate(until, of: "paginate.until").isTruthy
  }

  /// Whether we count the pages ourselves, and so ask for one past the end to learn where the end is.
  var isCounted: Bool {
    switch style {
    case .page, .offset: true
    case .link, .next, .token: false
    }
  }

  var first: PageLocation {
    switch style {
    case .page(let first), .offset(let first): PageLocation(page: JSON(first), isFirst: true)
    case .link, .next, .token: PageLocation(isFirst: true)
    }
  }

  /// Where the page after `current` is; nil at the end. `found` is the result of `expression`.
  func location(after current: PageLocation, reply: HTTPReply, found: JSON, itemCount: Int) throws(FetchError)
    -> PageLocation?
  {
    switch style {
    case .link:
      return try LinkHeader.next(in: reply.headers["link"] ?? "").map { link throws(FetchError) in
        try PageLocation(link, from: reply)
      }
    case .next:
      guard found.hasValue else { return nil }
      guard let link = found.string else { throw FetchError(.decoding, "paginate.next: \(found.excerpt) is not a URL") }
      return try PageLocation(link, from: reply)
    case .token: return found.hasValue ? PageLocation(page: found) : nil
    case .page: return itemCount > 0 ? current.advanced(by: 1) : nil
    case .offset: return itemCount > 0 ? current.advanced(by: itemCount) : nil
    }
  }
}

/// What selects a page in a request.
struct PageLocation {
  /// `$page`: a number, an offset or a token.
  var page = JSON.null
  /// The URL that the page before gave.
  var url: String?
  var isFirst = false

  var key: ByteKey { ByteKey(url ?? page.description) }

  fileprivate func advanced(by step: Int) -> PageLocation? {
    guard let (sum, overflow) = page.int?.addingReportingOverflow(step), !overflow else { return nil }
    return PageLocation(page: JSON(sum))
  }
}

extension PageLocation {
  init(_ link: String, from reply: HTTPReply) throws(FetchError) {
    guard let base = WebAddress(reply.url), let url = base.resolving(link) else {
      throw FetchError(.decoding, "paginate: \(JSON.string(link).excerpt) is not a URL")
    }
    self.init(url: Self.keepingHTTPS(url, of: base))
  }

  /// A service behind a proxy often writes its own links with `http://`. Following such a link as written would lose
  /// TLS and the credentials, so it goes to the origin of the reply instead.
  private static func keepingHTTPS(_ url: String, of base: WebAddress) -> String {
    guard base.scheme == "https", let link = WebAddress(url), link.scheme == "http", link.host == base.host,
      link.port == 80 || link.port == base.port
    else { return url }
    return "https://" + base.authority + link.path + (link.encodedQuery.map { "?" + $0 } ?? "")
  }
}

extension JSON {
  /// Neither null, false nor empty.
  var hasValue: Bool { isTruthy && string?.isEmpty != true && array?.isEmpty != true && object?.isEmpty != true }
}
