import Expressions
import Platform
import PluginKit
import Testing

@testable import WebhookPlugin

private func verifier(_ options: JSON) throws -> Verifier {
  try #require(Verifier(try VerifyOptions.decode(OptionInput(.value(options), scope: Scope(now: 0)))))
}

@Test func theExampleInGitHubsDocumentsIsAccepted() throws {
  let github = try verifier(
    ["hmac": ["secret": "It's a Secret to Everybody", "header": "X-Hub-Signature-256", "prefix": "sha256="]])
  let headers: Parameters = [
    "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
  ]
  #expect(github.isSigned(Bytes("Hello, World!".utf8), headers: headers))
  #expect(!github.isSigned(Bytes("Hello, World!\n".utf8), headers: headers))
}

@Test func theExampleInSlacksDocumentsIsAcceptedForFiveMinutes() throws {
  let slack = try verifier(["slack": "8f742231b10e8888abcd99yyyzzz85a5"])
  let body = """
    token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&\
    user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2F\
    commands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.\
    803a0bc887a14d10d2c447fce8b6703c
    """
  var headers: Parameters = [
    "x-slack-request-timestamp": "1531420618",
    "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
  ]
  #expect(slack.isSigned(Bytes(body.utf8), headers: headers))
  let accepted = [-301, -300, 300, 301].map {
    slack.complaint(aboutHeaders: headers, at: Instant(unixSeconds: 1_531_420_618 + $0)) == nil
  }
  #expect(accepted == [false, true, true, false])
  headers["x-slack-request-timestamp"] = "1531420619"
  #expect(!slack.isSigned(Bytes(body.utf8), headers: headers))
}

@Test func anyV1SignatureOfStripeCountsButNoOtherScheme() throws {
  let stripe = try verifier(["stripe": "whsec_test"])
  // The HMAC-SHA256 of `100.{}`, by Python's hmac.
  let right = "c6f83d1299d89edde402f454f083411c5dfb811e9399b1bf9776080fdf321887"
  let headers = ["t=100,v1=00,v1=\(right)", "t=100,v0=\(right)", "t=101,v1=\(right)", "v1=\(right)"]
  #expect(
    headers.map { stripe.isSigned(Bytes("{}".utf8), headers: ["stripe-signature": $0]) } == [true, false, false, false])
  for time in ["", "x", "9223372036854775807", "-9223372036854775808"] {
    #expect(stripe.complaint(aboutHeaders: ["stripe-signature": "t=\(time)"], at: Instant(unixSeconds: 100)) != nil)
  }
}
