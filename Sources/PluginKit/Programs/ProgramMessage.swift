import Hashing
import Platform

/// A line that a plugin which is a program sends to the scheduler.
package enum ProgramMessage: Sendable {
  case request(HTTPRequest)
  case page(Page)
  case done
  case fail(FetchError)

  /// The error's message says what is wrong with the line.
  package init(_ message: JSON) throws(FetchError) {
    switch message["op"].string {
    case "request": self = .request(try HTTPRequest(message: message))
    case "page": self = .page(try Page(message: message))
    case "done": self = .done
    case "fail": self = .fail(FetchError(message: message))
    default: throw FetchError(.plugin, "its 'op' is not request, page, done or fail")
    }
  }

  package var json: JSON {
    switch self {
    case .request(let request): request.message
    case .page(let page): page.message
    case .done: ["op": "done"]
    case .fail(let error): error.json(op: "fail")
    }
  }
}

extension HTTPRequest {
  fileprivate init(message: JSON) throws(FetchError) {
    guard let url = message["url"].string else { throw FetchError(.plugin, "a request needs a 'url'") }
    for key in ["query", "headers", "auth"] where !message[key].isNull && message[key].object == nil {
      throw FetchError(.plugin, "'\(key)' must be a mapping")
    }
    self.init(url, query: Parameters(mapping: message["query"]), headers: Parameters(mapping: message["headers"]))
    if message["body"].string != nil {
      body = message.bodyBytes
      guard body != nil else { throw FetchError(.plugin, "'body' is not base64") }
    } else if !message["body"].isNull {
      body = message["body"].serialized
      headers.setUnlessGiven("Content-Type", "application/json")
    }
    method = message["method"].text?.uppercased() ?? (body == nil ? "GET" : "POST")
    if !message["auth"].isNull { auth = try Authentication(message["auth"]) }
    volatileParameters = message["volatile"].array?.compactMap(\.string) ?? []
    isConditional = message["conditional"] == true
    maxSize = message["maxSize"].int.map { max($0, 1) }
  }

  fileprivate var message: JSON {
    var message: JSONObject = [
      "op": "request", "url": .string(url), "method": .string(method), "query": query.asMapping,
      "headers": headers.asMapping, "auth": auth?.json ?? .null,
      "volatile": .array(volatileParameters.map(JSON.string)), "conditional": .bool(isConditional),
      "maxSize": JSON(maxSize),
    ]
    if let body { message.setBody(body) }
    return message.withoutNulls
  }
}

extension Authentication {
  fileprivate init(_ auth: JSON) throws(FetchError) {
    let grant = auth["oauth2"]
    if let token = auth["bearer"].text {
      self = .bearer(token)
    } else if let user = auth["basic"]["user"].text {
      self = .basic(user: user, password: auth["basic"]["password"].text ?? "")
    } else if let tokenURL = grant["tokenURL"].text, let clientID = grant["clientID"].text {
      self = .oauth2(
        OAuth2(
          tokenURL: tokenURL, clientID: clientID, clientSecret: grant["clientSecret"].text,
          scopes: grant["scopes"].array?.compactMap(\.text) ?? [], refreshToken: grant["refreshToken"].text))
    } else {
      throw FetchError(.plugin, "'auth' takes bearer, basic with a user, or oauth2 with a tokenURL and a clientID")
    }
  }

  fileprivate var json: JSON {
    switch self {
    case .bearer(let token): return ["bearer": .string(token)]
    case .basic(let user, let password): return ["basic": ["user": .string(user), "password": .string(password)]]
    case .oauth2(let grant):
      let members: JSONObject = [
        "tokenURL": .string(grant.tokenURL), "clientID": .string(grant.clientID),
        "clientSecret": JSON(grant.clientSecret), "scopes": .array(grant.scopes.map(JSON.string)),
        "refreshToken": JSON(grant.refreshToken),
      ]
      return ["oauth2": members.withoutNulls]
    }
  }
}

extension Page {
  fileprivate init(message: JSON) throws(FetchError) {
    // A misspelled key must not pass for an empty list.
    guard let items = message["items"].array else { throw FetchError(.plugin, "a page needs a list 'items'") }
    self.init(items) { item throws(FetchError) in try Item(fields: item) }
    errors += (message["errors"].array ?? []).map(FetchError.init(message:))
    if !message["cursor"].isNull { cursor = message["cursor"] }
    if !message["position"].isNull { position = message["position"] }
    isListCutShort = message["partial"] == true
  }

  fileprivate var message: JSON {
    let items = items.map { item -> JSON in
      var fields = item.fields
      fields["publishedAt"] = JSON(item.publishedAt?.iso8601Milliseconds)
      fields["raw"] = item.raw
      return fields.withoutNulls
    }
    let message: JSONObject = [
      "op": "page", "items": .array(items), "errors": .array(errors.map { $0.json() }), "cursor": cursor ?? .null,
      "position": position ?? .null, "partial": .bool(isListCutShort),
    ]
    return message.withoutNulls
  }
}

extension Item {
  fileprivate init(fields: JSON) throws(FetchError) {
    guard fields.object != nil else { throw FetchError(.decoding, "the item \(fields.excerpt) is not a mapping") }
    let tags = fields["tags"].array ?? [fields["tags"]]
    let data = fields["data"]
    self.init(
      kind: fields["kind"].filledText ?? "item",
      id: (fields["id"] == "" ? nil : fields["id"].text) ?? fields["url"].filledText ?? Digest(of: fields).hex,
      title: fields["title"].filledText, url: fields["url"].filledText, summary: fields["summary"].filledText,
      author: fields["author"].filledText, image: fields["image"].filledText,
      publishedAt: Instant(fields["publishedAt"]), tags: tags.compactMap(\.filledText),
      data: data.object ?? (data.isNull ? [:] : ["value": data]), raw: fields["raw"])
  }
}
