import Configuration
import Control
import Platform

extension Command {
  static let tail = Command(
    name: "tail", summary: "Print the running program's records as they come.",
    flags: [.from, .filter, .last, .after, .json, .socket],
    details: "On a terminal it prints a readable line for each record, and otherwise JSON.",
    examples: ["scheduler tail --last 10", "scheduler tail --from news --filter '.title | test(\"swift\")'"]
  ) { arguments, environment throws(Exit) in
    var request = SubscribeRequest()
    request.from = arguments[.from]?.split(separator: ",").map(String.init)
    request.filter = arguments[.filter]
    request.last = try arguments.count(.last)
    request.after = try arguments.count(.after)
    let connection = try ControlClient(arguments, environment, timeout: nil)
    try connection.ask(request)
    let output = RecordOutput(arguments, environment)
    while let line = try connection.readLine() {
      if !line.starts(with: #"{"seq":"#.utf8), let notice = try? JSON(parsing: line) {
        let gap = "records \(notice["from"]) to \(notice["to"]) are no longer kept"
        output.warn(notice["op"] == "gap" ? gap : notice["message"].text ?? "")
      } else {
        output.print(line: line)
      }
    }
  }
}

extension Flag {
  fileprivate static let from = Flag(name: "from", value: "NAMES", help: "Only these streams, separated by commas.")
  static let filter = Flag(
    name: "filter", value: "EXPR", help: "Only records for which this jq expression holds.")
  fileprivate static let last = Flag(
    name: "last", letter: "n", value: "N", help: "Begin with the last N of each stream.")
  fileprivate static let after = Flag(
    name: "after", value: "SEQ", help: "Begin after this seq; 0 gives all that is kept.")
}
