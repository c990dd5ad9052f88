import Configuration
import Control
import Delivery
import Engine
import Platform
import Store

extension Command {
  static let history = Command(
    name: "history", summary: "Print the stored records, oldest first.", operands: ["[NAME]"],
    flags: [.id, .since, .search, .filter, .lastMatches, .json, .socket],
    details: "NAME is a feed, stream or input, or a glob. Only records that some sink reads are stored. "
      + "On a terminal it prints a readable line for each record, and otherwise JSON.",
    examples: ["scheduler history --last 20", "scheduler history news --since 2d --search 'solar ferry'"]
  ) { arguments, environment throws(Exit) in
    var request = HistoryRequest()
    request.from = arguments.operands.first?.split(separator: ",", omittingEmptySubsequences: false).map(String.init)
    request.id = arguments[.id]
    request.since = arguments[.since]
    request.search = arguments[.search]
    request.filter = arguments[.filter]
    request.last = try arguments.count(.lastMatches)
    let output = RecordOutput(arguments, environment)
    guard let configuration = try environment.configurationUnlessAsking(arguments) else {
      return try request.ask(ControlClient.preferringPrivateSocket(arguments, environment), output)
    }
    for name in request.from ?? []
    where configuration.sourceNames.contains(name) && !configuration.namesThatSinksRead.contains(name) {
      environment.say("scheduler: no sink reads '\(name)', so its records are not stored; add it to a sink's `from`")
    }
    // With `path: none`, only the running program has the records.
    if configuration.state.location == .nowhere, let client = try ControlClient.ifRunning(arguments) {
      return try request.ask(client, output)
    }
    try StoredState.read(configuration) { try request.read($0, output) }
  }
}

extension HistoryRequest {
  /// Reads the store in this process, which costs the running program nothing.
  fileprivate func read(_ state: StoredState, _ output: RecordOutput) throws {
    let history = try history(in: state)
    defer { if let warning = history.warning { output.warn(state.secrets.masked(warning)) } }
    guard var wanted = last else { return try history.forEachPage(threads: Runtime.processors, output.print) }
    var pages: [[JournalEntry]] = []
    var before: Int? = .max
    while wanted > 0, before != nil {
      let page = try history.lastPage(of: wanted, before: before)
      pages.append(page.entries)
      wanted -= page.entries.count
      before = page.next
    }
    for page in pages.reversed() { output.print(page) }
  }

  /// Asks the running program for one page after another.
  fileprivate func ask(_ client: ControlClient, _ output: RecordOutput) throws(Exit) {
    var request = self
    var newerPages: [[JSON]] = []
    var warning: String?
    while true {
      let reply = try client.ask(request)
      let records = reply["records"].array ?? []
      warning = warning ?? reply["warning"].string
      if let wanted = request.last {
        newerPages.append(records)
        request.last = wanted - records.count
        request.before = reply["before"].int
        if request.before == nil || wanted <= records.count { break }
      } else {
        for record in records { output.print(line: record.serialized) }
        request.after = reply["after"].int
        request.before = request.before ?? reply["head"].int.map { $0 + 1 }
        if request.after == nil { break }
      }
    }
    for record in newerPages.reversed().joined() { output.print(line: record.serialized) }
    if let warning { output.warn(warning) }
  }
}

extension Flag {
  static let since = Flag(
    name: "since", value: "TIME", help: "Only records stored since then: 2d, or an ISO 8601 date or time.")
  fileprivate static let id = Flag(name: "id", value: "ID", help: "Only records with this id.")
  fileprivate static let search = Flag(
    name: "search", value: "WORDS", help: "Only records with all these words, in any case, in title, summary or data.")
  fileprivate static let lastMatches = Flag(
    name: "last", letter: "n", value: "N", help: "Only the last N of the records that match.")
}
