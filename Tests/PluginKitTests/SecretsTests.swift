import Platform
import PluginKit
import Testing

private let secret = "s3cr/t+\"key\""

@Test(arguments: [secret, #"s3cr/t+\"key\""#, #"s3cr\/t+\"key\""#, "s3cr%2Ft%2B%22key%22", "s3cr/t%2B%22key%22"])
func aSecretIsMaskedInEachSpellingThatAServiceEchoes(spelling: String) {
  #expect(Secrets([secret]).masked("a \(spelling), \(spelling)") == "a ***, ***")
}

@Test func aSecretIsMaskedInKeysAndNestedValues() {
  #expect(Secrets([secret]).masked([secret: [1, .string("x" + secret)]] as JSON) == ["***": [1, "x***"]])
}

@Test func aShortSecretIsLeftAloneAndALongOneIsMaskedWhole() {
  #expect(Secrets(["short", "12345678", "12345678-more"]).masked("short 12345678-more") == "short ***")
}

@Test func aSealedCursorHoldsNoSecretAndComesBack() {
  let (secrets, cursor) = (Secrets(["key-of-the-test"]), ["url": "/next?key=key-of-the-test"] as JSON)
  #expect(!secrets.sealed(cursor).description.contains("key-of-the-test"))
  #expect(Secrets(["key-of-the-test"]).unsealed(secrets.sealed(cursor)) == cursor)
}

@Test func aNameTellsASecretFromAPageToken() {
  let names = ["api_key", "X-Auth-Token", "PASSWORD", "Authorization", "pageToken", "next_token", "keyword", "q"]
  #expect(names.filter(Secrets.isSecret(name:)) == Array(names[..<4]))
}

private func lines(level: Log.Level = .info, format: Log.Format = .text, _ use: (Log) -> Void) -> [String] {
  let written = Locked<[String]>([])
  use(Log(level: level, format: format, secrets: Secrets([secret])) { line in written.withLock { $0.append(line) } })
  return written.current
}

@Test func aLogLineHoldsNoSecretAndNoControlCharacter() {
  let written = lines { $0.warning("key \(secret)\n\u{1B}[2Jgone\u{202E}", about: "news") }
  #expect(written.map { $0.drop { $0 != " " } } == [" warning: news: key ***  [2Jgone "])
}

@Test func aLogLeavesOutWhatIsBelowItsLevel() throws {
  let written = lines(level: .warning, format: .json) { log in
    log.info("quiet")
    log.error("loud \(secret)", about: "news")
  }
  let fields = try written.map { try JSON(parsing: $0) }.map { [$0["level"], $0["subject"], $0["message"]] }
  #expect(fields == [["error", "news", "loud ***"]])
}

@Test(arguments: ["a%20b%2bc%26d%c3%a9x", "a+b%2Bc%26d%C3%A9x", #"a b+c&d\u00e9x"#, "a b+c&amp;déx"])
func aSecretIsMaskedAsFormsAndPagesEscapeIt(spelling: String) {
  #expect(Secrets(["a b+c&déx"]).masked("(\(spelling))") == "(***)")
}

@Test func aSecretOfDigitsIsMaskedInANumber() {
  #expect(Secrets(["123456789"]).masked([123_456_789, 12_345_678] as JSON) == ["***", 12_345_678])
}

@Test func aShortSecretIsMaskedInWhatWeSend() {
  let secrets = Secrets(["hush", "1"])
  #expect(["hush", "hushed", "1"].map(secrets.maskedInQuery) == ["***", "hushed", "1"])
  #expect(secrets.maskedInPath("/bothush/hushed/1") == "/bot***/hushed/1")
}

@Test func ofThousandsOfSecretsOnlyOldPassingOnesAreForgotten() {
  let secrets = Secrets((0..<3000).map { "lasting-\($0)-key" })
  for number in 0..<8000 { secrets.add(passing: "\(number)-passing") }
  #expect(secrets.masked("lasting-7-key lasting-2999-key 7999-passing 7-passing") == "*** *** *** 7-passing")
}

@Test(arguments: [
  ("projectKey", "PLATFORM", Secrecy.possible), ("sort_key", "created_at", .possible),
  ("datasetKey", "50c9509d-22c7-4a22-a47d", .possible), ("base_token", "ethereum", .possible),
  ("api_key", "opensesame", .certain), ("key", "opensesame", .certain), ("password", "opensesame", .certain),
  ("rsskey", "9f8e7d6c5b4a", .certain), ("wskey", "qhzRkdMvbLwpXnctYsgAe", .certain),
])
func aParameterIsJudgedByItsNameAndThenByItsValue(name: String, value: String, expected: Secrecy) {
  #expect(Secrecy(parameter: name, value: value) == expected)
}

@Test func aPossibleSecretIsMaskedInMessagesButNotInData() {
  let secrets = Secrets(["real-secret"])
  #expect(secrets.maskedInFormat1 == nil)
  secrets.add("PLATFORM", as: .possible)
  secrets.add(passing: "real-secret", as: .possible)
  let data: JSON = ["id": "PLATFORM-7 real-secret"]
  #expect(secrets.masked("no PLATFORM for real-secret") == "no *** for ***")
  #expect(secrets.masked(data) == ["id": "PLATFORM-7 ***"])
  #expect(secrets.maskedInFormat1?.masked(data) == ["id": "***-7 ***"])
}

@Test(arguments: ["...", "…"])
func aSecretThatAMessageCutsIsMaskedWhereverTheCutFalls(ellipsis: String) {
  let password = "correct horse battery"
  let secrets = Secrets([password])
  for length in 3..<password.count {
    #expect(secrets.masked("(key=\(password.prefix(length))\(ellipsis))") == "(key=***\(ellipsis))")
    #expect(secrets.masked("(\(ellipsis)\(password.suffix(length)) is bad)") == "(\(ellipsis)*** is bad)")
  }
  #expect(secrets.masked("wait\(ellipsis) correct") == "wait\(ellipsis) correct")
}
