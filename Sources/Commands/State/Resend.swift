import Configuration
import Control
import Glibc
import Platform

extension Command {
  static let resend = Command(
    name: "resend", summary: "Have a sink deliver stored records again.", operands: ["SINK"],
    flags: [.resendAfter, .since, .failed, .json, .socket],
    details: "This run does it, or else the next. Each record has its first Idempotency-Key, and no other sink "
      + "repeats anything. On a terminal it shows the progress; Ctrl-C ends only that.",
    examples: ["scheduler resend chat --failed", "scheduler resend archive --after 0"]
  ) { arguments, environment throws(Exit) in
    var request = ResendRequest()
    request.sink = arguments.operands[0]
    request.after = try arguments.count(.resendAfter)
    request.since = arguments[.since]
    request.failed = arguments.has(.failed) ? true : nil
    guard [Flag.resendAfter, .since, .failed].count(where: arguments.has) == 1 else {
      throw .misuse("resend needs exactly one of --after SEQ, --since TIME and --failed")
    }
    let (reply, client) = try OrderSender(arguments, environment).send(request)
    guard !arguments.has(.json) else { return environment.print(reply.description) }
    if let trimmed = reply["trimmedThrough"].int {
      environment.say("most records up to seq \(trimmed) are no longer kept")
    }
    guard let count = reply["records"].int, count > 0 else { return environment.say("there is nothing to send again") }
    environment.say(
      "\(request.sink) gets \(counted(count, "record")) again" + (client == nil ? " in the next run" : ""))
    guard let client, environment.isErrorATerminal else { return }
    if let remark = try follow(resendOf: count, to: request.sink, through: client) { environment.say(remark) }
  }

  /// Shows the progress until all is sent. If the sink cannot go on for now, it returns why.
  private static func follow(resendOf total: Int, to sink: String, through client: ControlClient) throws(Exit)
    -> String?
  {
    let left = Locked(total)
    let progress = ProgressLine(isWanted: true) { "sent \(max(total - left.current, 0)) of \(total)" }
    defer { progress.end() }
    while true {
      usleep(200_000)
      let status = try client.ask(StatusRequest())["sinks"][sink]
      guard let count = status["resending"].int, count > 0 else { return nil }
      left.withLock { $0 = count }
      guard status["state"] == "ok" else {
        let cause = status["error"].text?.printableLine ?? "the sink is \(status["state"].text ?? "gone")"
        return "\(count) of them wait: \(cause)"
      }
    }
  }
}

extension Flag {
  fileprivate static let resendAfter = Flag(
    name: "after", value: "SEQ", help: "The records after this seq; 0 gives all that is kept.")
  fileprivate static let failed = Flag(name: "failed", help: "The records that the sink gave up.")
}
