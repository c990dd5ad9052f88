import Configuration
import PluginKit
import StandardPlugins
import Testing

/// These hashes are stored, or compared between nodes. If one changed, an upgrade would look like an edit of the file:
/// a feed would be polled at once and could drop its cursor. The values are those of the first release.
struct FingerprintTests {
  private static let feeds = """
    feeds:
      http:
        plugin: http
        every: 10m
        jitter: 1s
        emit: [added, removed]
        filter: .title
        watch: .url
        previous: true
        raw: true
        firstRun: skip
        remember: 1d
        timeout: 5s
        retry: {attempts: 2, backoff: 1s}
        expect: {success: 1h, record: 1d}
        replaceError: {title: None}
        forEach: [a, b]
        with:
          url: http://127.0.0.1/{{ $each }}
          method: POST
          query: {since: "{{ $cursor }}"}
          headers: {Accept: text/csv}
          body: {a: 1}
          auth: {basic: {user: me, password: hush}}
          proxy: http://127.0.0.1:3128
          format: json
          items: .results
          fields: {id: .key, data: {price: .price}}
          kind: product
          error: .error
          paginate: {page: 1, param: page}
          maxPages: 3
          cursor: {value: .id, initial: 0}
      rss: {plugin: rss, cron: "0 8 * * *", timeZone: Europe/Madrid, with: {url: "http://127.0.0.1/", headers: {A: b}, fields: {title: .url}}}
      file: {plugin: file, with: {path: /list.csv, format: csv, items: ., fields: {id: .sku}, kind: row}}
      exec: {plugin: exec, with: {command: [ls], env: {A: b}, stream: true, format: text, kind: line}}
      values: {plugin: values, with: {items: [{id: 1}], kind: one}}
      timer: {plugin: timer}
      news: {plugin: hackernews}
      marvel: {plugin: marvel, with: {publicKey: public-key, privateKey: private-key}}
    inputs: {city: Oslo}
    streams:
      steps:
        merge: [http, rss]
        groupBy: .feed
        steps:
          - filter: .title
          - map: {title: .url}
          - split: .tags[]
          - removeDuplicates
          - distinct: {by: .url, within: 7d}
          - debounce: 1s
          - throttle: 1s
          - delay: 1s
          - collect: {count: 3, within: 1h}
          - scan: {initial: 0, next: $state + 1}
          - dropFirst: 1
          - prefix: 9
          - print: here
          - flatMap: {plugin: http, maxConcurrent: 2, into: more, with: {url: "http://127.0.0.1/{{ .id }}"}}
      join:
        combineLatest: [city, timer]
        steps: [{switchToLatest: {plugin: http, every: 1m, with: {url: "http://127.0.0.1/"}}}]
    """

  private let configuration: Configuration

  init() throws {
    let loader = ConfigurationLoader(plugins: standardPlugins.map { PluginType($0) }, environment: [:])
    configuration = try loader.load(text: Self.feeds, path: "/nowhere/plugins.yaml")
  }

  @Test func theFingerprintsOfFeedsNeverChange() {
    let found = configuration.feeds.map { feed in
      [feed.fingerprint, feed.source.fingerprint, feed.source.cursorFingerprint].map { $0.hex.prefix(8) }
        .joined(separator: " ")
    }
    #expect(
      found == [
        "d0c65e54 55e781aa 2233cd60", "c34822d8 b97573d4 6b1d67bf", "9557ef65 27225386 ace54b5a",
        "ba1932e3 612815cf 55347293", "8f89bd2a 5e206f7e 8666c7dc", "74b3e8ff c106d7ea c106d7ea",
        "0e3b1f73 5fc5ef1a 5fc5ef1a", "ff3fdd98 bd31aa97 5d70e0a8",
      ])
  }

  @Test func theFingerprintsOfStreamsAndOfTheWholeNeverChange() {
    let found = (configuration.streams.map(\.fingerprint) + [configuration.fingerprint]).map { $0.hex.prefix(8) }
    #expect(found == ["38c994ab", "b1b6fd29", "6bc303ca"])
  }
}
