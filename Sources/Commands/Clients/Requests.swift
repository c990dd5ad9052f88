import Configuration
import Control

extension Command {
  static let set = Command(
    name: "set", summary: "Set an input of the running program.", operands: ["NAME", "VALUE"], flags: [.socket],
    details: "VALUE is taken as JSON where it is JSON, and otherwise as text.",
    examples: ["scheduler set city Oslo", "scheduler set limits '{\"low\": 3}'"]
  ) { arguments, environment throws(Exit) in
    let text = arguments.operands[1]
    let request = SetRequest(input: arguments.operands[0], value: (try? JSON(parsing: text)) ?? .string(text))
    try ControlClient(arguments, environment).ask(request)
  }

  static let fetch = Command(
    name: "fetch", summary: "Have the running program poll a feed now, within its budget.", operands: ["NAME"],
    flags: [.each, .socket], examples: ["scheduler fetch headlines"]
  ) { arguments, environment throws(Exit) in
    let request = FetchRequest(feed: arguments.operands[0], each: arguments[.each].map(JSON.string))
    try ControlClient(arguments, environment).ask(request)
  }
}

extension Flag {
  static let each = Flag(name: "each", value: "VALUE", help: "Only this value of the feed's forEach.")
}
