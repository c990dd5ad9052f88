import Configuration
import Cron
import Expressions
import Formats
import Hashing
import Platform
import PluginKit
import Reading
import StandardPlugins
import TestSupport

@testable import Auth
@testable import Gate
@testable import HTTPPlugin
@testable import RSSPlugin
@testable import SocketSink
@testable import Transport

/// A parser of ours. No input may crash or hang it, and what it accepts must pass the checks here.
enum Target: String, CaseIterable {
  case json, jq, template, csv, xml, feed, body, html, date, url, headers, cron, quantity, yaml, recording, socket
  case sheet, list, pieces

  private static let now = Instant(unixSeconds: 1_772_323_200)
  private static let scope = Scope(now: 1_772_323_200)
  private static let base = "https://example.com/a/b?c=d"
  private static let record: JSON = [
    "id": "7", "title": "Café 🙂 1", "url": "https://example.com/a?b=c", "tags": ["a", "b"], "author": .null,
    "data": ["price": 1.5, "count": -3, "at": "2026-03-01T09:00:00Z", "list": [1, [2, ["a": true]]]],
  ]
  private static let loader = ConfigurationLoader(
    plugins: standardPlugins.map { PluginType($0) }, sinks: standardSinks, environment: ["KEY": "0123456789"],
    isReplay: true)

  func run(_ bytes: Bytes) {
    switch self {
    case .json: Self.json(bytes)
    case .jq:
      for value in (try? Expression(bytes.text).all(Self.record, in: Self.scope))?.prefix(3) ?? [] {
        _ = value.typeName
      }
    case .template: Self.template(bytes.text)
    case .csv: Self.csv(bytes)
    case .xml: Self.xml(bytes)
    case .pieces: Self.pieces(bytes)
    case .sheet: _ = try? Document(workbook(bytes.text), format: .xlsx).value.serialized
    case .list: for name in ["a.txt", "a.csv", "a.yaml"] { _ = try? ListFile(bytes, name: name) }
    case .feed: _ = try? Feed(HTTPReply(status: 200, body: bytes, url: Self.base), keepsRaw: true).page
    case .body:
      let type = bytes.prefix { $0 != .newline }
      _ = try? Document(Bytes(bytes.dropFirst(type.count + 1)), contentType: type.isEmpty ? nil : Bytes(type).text)
    case .html: _ = (bytes.text.plainTextFromHTML, WebPage(Bytes(bytes.text.utf8)), WebPage.firstImage(in: bytes.text))
    case .date:
      guard let date = Instant(parsing: bytes.text) else { return }
      precondition(Instant(parsing: date.iso8601)?.iso8601 == date.iso8601, "\(date) does not read back")
    case .url: Self.url(bytes.text)
    case .headers: Self.headers(bytes.text)
    case .cron:
      guard let schedule = try? CronSchedule(bytes.text, timeZone: "Europe/Madrid") else { return }
      precondition(schedule.next(after: Self.now).map { $0 > Self.now } == true, "an accepted schedule never fires")
    case .quantity:
      _ = try? Quantities.duration(bytes.text).readable
      _ = (try? Quantities.size(bytes.text), try? Quantities.rate(bytes.text))
    case .yaml: Self.configuration(bytes.text)
    case .recording: for recording in (try? Recording.read(bytes, from: "a.http")) ?? [] { _ = recording.written }
    case .socket:
      let reply = SocketRequest(line: bytes[...]).reply("ok")
      precondition(reply.firstIndex(of: .newline) == reply.count - 1, "a reply is not one line")
    }
  }

  private static func json(_ bytes: Bytes) {
    let readings = [true, false].map { packs in
      bytes.withUnsafeBytes { try? JSON(parsing: $0, maxDepth: 256, packs: packs) }
    }
    precondition(readings[0]?.serialized == readings[1]?.serialized, "packed JSON is written differently")
    precondition(
      readings[0].map { Digest(of: $0) } == readings[1].map { Digest(of: $0) }, "packed JSON hashes differently")
    if let value = readings[0] { checkReadsBack(value) }
  }

  private static func xml(_ bytes: Bytes) {
    _ = try? Document(bytes, format: .xml).value.serialized
    let text = Bytes(bytes.text.utf8)
    guard let plain = XMLElement(plain: text, maxDepth: 256) else { return }
    let repaired = try? XMLElement(repairing: text, maxDepth: 256)
    precondition(repaired?.innerHTML() == plain.innerHTML(), "the plain scanner reads another tree than libxml2")
  }

  /// Reads a small body as a large one is read.
  private static func pieces(_ bytes: Bytes) {
    guard let plain = try? ReadingOptions.decode(OptionInput(.mapping([]), scope: scope, folder: ".")),
      let items = try? Expression(".items"),
      let nested = try? ReadingOptions.decode(
        OptionInput(.mapping([("items", .expression(items))]), scope: scope, folder: "."))
    else { preconditionFailure("these reading options are valid") }
    let context = PollContext(
      http: HTTPClient { _, _ in AnyCancellable {} }, scheduler: VirtualScheduler(), feed: "a", now: now)
    for (name, options) in [("a", plain), ("a.csv", plain), ("a.json", plain), ("a.ndjson", plain), ("a.json", nested)]
    {
      guard
        let pages = try? Reader(options, in: context).open(
          .memory(bytes), contentType: nil, name: name, pieceSize: 8 + bytes.count % 32)
      else {
        continue
      }
      while !pages.isAtEnd, (try? pages.nextPage()) != nil {}
    }
  }

  private static func checkReadsBack(_ value: JSON) {
    let written = value.serialized
    precondition(String(validating: written, as: UTF8.self) != nil, "JSON is written as bad UTF-8")
    precondition((try? JSON(parsing: written))?.serialized == written, "JSON does not read back")
  }

  private static func template(_ text: String) {
    guard let template = try? Template(text) else { return }
    _ = (try? template.value(record, in: scope), try? template.url(record, in: scope))
  }

  private static func csv(_ bytes: Bytes) {
    guard let rows = try? Document(bytes, format: .csv).value else { return }
    checkReadsBack(rows)
    for row in rows.array ?? [] { _ = CSV.line(row.object?.map(\.value) ?? []) }
  }

  private static func url(_ text: String) {
    precondition(WebAddress.decode(WebAddress.encode(text)).utf8.elementsEqual(text.utf8), "encoding loses text")
    _ = (WebAddress(base)?.resolving(text), IPAddress(text))
    guard let address = WebAddress(text) else { return }
    _ = (address.query, address.resolving("../x"))
    // The guards judge the parsed origin, and the request goes to the written one.
    precondition(WebAddress(address.description)?.origin == address.origin, "the origin changes when it is written")
  }

  private static func headers(_ text: String) {
    var reply = HTTPReply(status: 429, url: base)
    for line in text.split(separator: "\n") {
      let parts = line.split(separator: ":", maxSplits: 1).map(String.init)
      if parts.count == 2 { reply.headers[parts[0]] = parts[1] }
    }
    _ = (RetryAdvice(reply, now: now), reply.headers["link"].map(LinkHeader.next))
    let cookie = WebAddress(base).flatMap { reply.cookies(at: now).header(for: $0) }
    precondition(cookie?.isFitForHeader != false, "a cookie would break its header")
    _ = try? AuthSession(tokenReply: .success(HTTPReply(body: Bytes(text.utf8), url: base)), at: now)
  }

  private static func configuration(_ text: String) {
    // These would have the loader read whichever file the fuzzer makes up.
    let letters = text.lowercased().filter { $0.isLetter || $0 == ":" }
    if letters.contains("include") || letters.contains("file:") { return }
    do { _ = try loader.load(text: text, path: "/nowhere/plugins.yaml") } catch {
      precondition(!error.description.isEmpty, "a refusal gives no reason")
    }
  }
}
