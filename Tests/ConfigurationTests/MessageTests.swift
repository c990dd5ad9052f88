import Configuration
import TestSupport
import Testing

struct MessageTests {
  @Test func allMistakesComeAtOnceInOrderWithTheirLines() throws {
    let report = try Workspace().report(
      """
      sinks:
        out: {type: stdout, from: tick}
      feeds:
        ticks: {plugin: tiks}
        b:
          plugin: ticks
          evry: 5m
          jitter: 30
      """)
    #expect(
      report == """
        plugins.yaml:2:29: no feed, input or stream is named 'tick'; did you mean 'ticks'?
            out: {type: stdout, from: tick}
                                      ^
        plugins.yaml:4:19: unknown plugin 'tiks'; did you mean 'ticks'?
            ticks: {plugin: tiks}
                            ^
        plugins.yaml:7:5: unknown key 'evry'; did you mean 'every'?
              evry: 5m
              ^
        plugins.yaml:8:13: '30' needs a unit, as in 30s, 5m or 1h30m
              jitter: 30
                      ^
        """)
  }

  /// Each case is a file and its messages, without their places.
  private func check(_ cases: KeyValuePairs<String, String>, in file: (String) -> String) throws {
    let space = try Workspace()
    for (text, expected) in cases {
      let messages = space.messages(file(text)).split(separator: "\n").map { $0.drop { $0 != " " }.dropFirst() }
      #expect(messages.joined(separator: "\n") == expected, "\(text)")
    }
  }

  @Test func mistakesInAFeedAreNamed() throws {
    try check([
      "every: 0s": "expected a duration of 1ms or more",
      "every: continous": "'continous' is not a duration; did you mean 'continuous'?",
      "every: 1m, cron: '@daily'": "give 'every' or 'cron', not both",
      "cron: 0 0 31 4 *": "cron '0 0 31 4 *' never fires: none of those months has such a day",
      "timeZone: UTC": "'timeZone' goes with 'cron'",
      "firstRun: skip, first_run: emit": "repeated key 'first_run'; it is also on line 2",
      "emit: [snapshot, added]": "emit takes any of added, changed, removed and unchanged, or snapshot alone",
      "emit: addded": "'addded' is not one of added, changed, removed, unchanged, snapshot; did you mean 'added'?",
      "raw: yes": #"expected true or false, found "yes""#,
      "retry: 3": "expected a mapping, found '3'",
      "timeout: [1s]": "expected a single value, found a list",
      "replaceError: {titel: x}": "'titel' is not a field that can be set; did you mean 'title'?",
      "forEach: {path: a}": "unknown key 'path'; expected file or from",
      "forEach: {file: none.txt}": "cannot read none.txt: No such file or directory",
      "forEach: [{id: 1, a: 1}, {id: 1, a: 2}]": "another value, on line 2, is also known as '1'; give each its own id",
    ]) { webFeed(keys: $0) }
  }

  @Test func mistakesInOptionsAreNamed() throws {
    try check([
      "pagesiz: 1": "unknown option 'pagesiz'; did you mean 'pageSize'?",
      "pageSize: 500": #"expected a number from 1 to 100, found "500""#,
      "pageSize:5": "unknown option 'pageSize'; write 'key: value', with a space after the colon",
      "query: a=b": "expected a mapping, found 'a=b'",
      "auth: {basic: {password: x}}": "'basic' needs 'user'",
      "auth: {bearer: x, basic: {user: y}}": "web: auth: give only one of bearer and basic",
      "words: forbidden": "web: words: the service refuses that word",
      "words: '${NONE}'": "the variable NONE is not set; set it in the environment or in .env",
      "words: '${A B}'": "'${A…}' is not ${NAME}, ${NAME:-default} or ${file:PATH}; write $${ for a plain ${",
    ]) { webFeed($0) }
  }

  @Test func mistakesInStreamsAreNamed() throws {
    try check([
      "{steps: []}": "the stream 's' needs a source: from, merge, combineLatest, withLatestFrom or zip",
      "{from: a, merge: a}": "a stream has one source, and this one has 'from' already",
      "{from: [a, errors]}": "'from' takes one name; 'merge' takes several",
      "{zip: [a, a]}": "'a' stands twice in this list",
      "{from: t}\n  t: {merge: [a, u]}\n  u: {from: s}": "streams read each other in a cycle: s → t → u → s",
      "{from: a}\n  a: {from: errors}": "'a' is already the name of a feed, on line 2",
      "{from: a}\n  health: {from: a}": "'health' is a built-in stream; choose another name",
      "{from: a, steps: [debonce: 1s]}": "unknown step 'debonce'; did you mean 'debounce'?",
      "{from: a, steps: [filter]}": "'filter' needs a value",
      "{from: a, steps: {delay: 1s, prefix: 1}}": "each step is an entry of its own; start 'prefix' with '- '",
      "{from: a, steps: [collect: {}]}": "'collect' needs count, within or cron",
      "{from: a, steps: [scan: {initial: 0}]}": "'scan' needs 'next'",
      "{from: a, steps: [flatMap: {plugin: web}]}": "the plugin web needs 'url'",
    ]) { webFeed() + "streams:\n  s: " + $0 }
  }

  @Test func mistakesInSinksAreNamed() throws {
    try check([
      "{path: a}": "the sink 'out' needs 'type'",
      "{type: fil, path: a}": "'fil' is not one of stdout, file, socket, webhook, exec, web, sql, slack, discord, "
        + "telegram, ntfy, atom, email, mqtt; did you mean 'file'?",
      "{type: file}": "the sink 'out' needs 'path'",
      "{type: file, path: a-%y}": "a path may hold %Y, %m, %d and %H, and %% for a plain %",
      "{type: file, path: a}\n  again: {type: socket, path: ./b/../a}": "the sink 'out' has this path already",
      "{type: stdout, from: 'b*'}": "'b*' matches no feed or stream",
      "{type: stdout, format: text, columns: id}": "'columns' goes with 'format: csv'",
      "{type: stdout, columns: [titel]}": "a record has no field 'titel'; did you mean 'title'?",
      "{type: socket, path: a, mode: 0689}": "expected permissions in octal, such as 0660, found '0689'",
      "{type: webhook, url: example.com/a}": "expected a URL that starts with https:// or http:// and a host",
      "{type: exec, command: []}": "the command is empty",
      "{type: web, listen: localhost}": "expected an address and port, such as 127.0.0.1:8080, found 'localhost'",
      "{type: web, listen: ':80'}": "other machines can reach 0.0.0.0:80, so this sink needs a 'token'",
      "{type: web, listen: '127.example.com:80'}":
        "other machines can reach 127.example.com:80, so this sink needs a 'token'",
    ]) { webFeed() + "sinks:\n  out: " + $0 }
  }

  @Test func mistakesAtTheTopAreNamed() throws {
    try check([
      "feed: {}": "unknown key 'feed'; did you mean 'feeds'?",
      "feeds: [a]": "expected a mapping of names, found a list",
      "feeds: {a: }": "the feed 'a' needs 'plugin'",
      "inputs: {'a*': 1}": "a name is 1 to 200 bytes long, without control characters, '*', '?' or '['",
      "defaults: {every: 5}": "'5' needs a unit, as in 30s, 5m or 1h30m",
      "plugins: {web: {pageSize: x}}": #"expected a whole number, found "x""#,
      "budgets: {webb: {rate: 1/s}}": "'webb' is neither a plugin nor a host; did you mean 'web'?",
      "budgets: {'a.com:80': {rate: 1/s}}": "'a.com:80' is not a host or *.domain; leave out any scheme, port and path",
      "budgets: {web: {quota: 100}}": "'100' is not a rate; write it as 10/s, 100/day or 500/15m",
      "state: {path: a, url: 'postgresql:///a'}": "give 'path' or 'url', not both",
      "state: {url: 'mysql://a'}": "expected a URL that starts with postgresql://",
      "limits: {depth: 2001}": #"expected a number from 1 to 2000, found "2001""#,
      "include: none.yaml": "cannot read none.yaml: No such file or directory",
    ]) { $0 }
  }

  @Test func aMistakeInAnExpressionPointsIntoIt() throws {
    let space = try Workspace()
    let cases: KeyValuePairs = [
      "filter: .e | nope": "5:18", "filter: '\"é\" | nope'": "5:20", "filter: |\n      .a\n      | nope": "7:9",
      "filter: \"\\\"é\\\" | nope\"": "5:13",
    ]
    for (line, place) in cases {
      let text = "feeds:\n  a:\n    plugin: ticks\n\n    \(line)"
      #expect(space.messages(text).hasPrefix(place + ": "), "\(space.report(text))")
    }
    #expect(space.messages(webFeed("words: 'a {{ $each }}'")).hasSuffix("; only a feed with forEach has it"))
    #expect(space.messages(webFeed("items: list")).hasSuffix(#"the field .list or the text "list"?"#))
  }

  @Test func noMessageShowsASecret() throws {
    let secret = "s3cr3t-9f8e7d6c"
    let space = try Workspace(environment: ["MY_TOKEN": secret + String(repeating: "x", count: 300)])
    let files = [
      webFeed("apiKey: \(secret), oops: 1"), webFeed("apiKy: \(secret)"), webFeed("apiKey:\(secret)"),
      webFeed("apiKey: '\(secret)', ]"), webFeed("pageSize: '${MY_TOKEN}'"), webFeed("auth: {bearer: \(secret)}, ]"),
      webFeed(keys: "every: '${MY_TOKEN}'"), "feeds: {a: {plugin: '${MY_TOKEN}'}}",
      webFeed("auth: \(secret)"), webFeed("apiKey: '${A:-\(secret)}', oops: 1"),
      webFeed("headers: {Authorization: Bearer \(secret)}, oops: 1"),
      "feeds: {a: {plugin: wbe, with: {url: 'http://127.0.0.1/?api_key=\(secret)'}}}",
      "sinks: {a: {type: webhook, url: 'http://127.0.0.1/\(secret)', oops: 1}}",
      "sinks: {a: {type: webhok, url: 'http://127.0.0.1/\(secret)'}}",
      "state: {url: 'postgresql://me:\(secret)@127.0.0.1/a', oops: 1}",
    ]
    for text in files {
      let report = space.report(text)
      #expect(!report.isEmpty && !report.contains(secret), "\(report)")
    }
  }

  @Test func anyDamageEndsInAConfigurationOrAMessage() throws {
    var random = SeededRandom(seed: 7)
    let space = try Workspace()
    let whole = Array(
      webFeed("query: {a: '{{ $each }} ${A:-é}'}, items: {a: .b}", keys: "forEach: &l [1, 2], cron: '@daily'") + """
        streams: {s: {zip: [a, errors], steps: [removeDuplicates, map: {title: .id}, collect: {count: 2}]}}
        sinks:
          f: {type: file, path: "%Y.csv", columns: [id], rotate: {size: 1KB}}
          w: {type: web, listen: 80, token: "\\ud83d\\ude00"}
        inputs: {i: *l}
        """)
    let marks = Array("{}[]:,'\"\n\t $*&#-|%\\é0")
    for _ in 0..<400 {
      var text = whole
      for _ in 0..<Int.random(in: 1...3, using: &random) {
        let place = Int.random(in: 0..<text.count - 4, using: &random)
        text.replaceSubrange(
          place..<place + .random(in: 0...4, using: &random), with: marks.shuffled(using: &random).prefix(1))
      }
      #expect(space.messages(String(text)).split(separator: "\n").allSatisfy { $0.first?.isNumber == true })
    }
  }
}
