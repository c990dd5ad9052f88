import Configuration

extension Command {
  static let set = Command(
    name: "set", summary: "Set an input of the running program.", operands: ["NAME", "VALUE"], flags: [.socket],
    details: "VALUE is taken as JSON where it is JSON, and otherwise as text.",
    examples: ["scheduler set city Oslo", "scheduler set limits '{\"low\": 3}'"]
  ) { arguments, environment throws(Exit) in
    let (name, text) = (arguments.operands[0], arguments.operands[1])
    try ControlClient(arguments, environment).ask([
      "op": "set", "input": .string(name), "value": (try? JSON(parsing: text)) ?? .string(text),
    ])
  }

  static let fetch = Command(
    name: "fetch", summary: "Have the running program poll a feed now, within its budget.", operands: ["NAME"],
    flags: [.each, .socket], examples: ["scheduler fetch headlines"]
  ) { arguments, environment throws(Exit) in
    var request: JSONObject = ["op": "fetch", "feed": .string(arguments.operands[0])]
    request["each"] = arguments[.each].map(JSON.string)
    try ControlClient(arguments, environment).ask(.object(request))
  }
}

extension Flag {
  fileprivate static let each = Flag(name: "each", value: "VALUE", help: "Only this value of the feed's forEach.")
}
