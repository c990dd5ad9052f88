import Configuration

extension Flag {
  static let header = Flag(
    name: "header", letter: "H", value: "HEADER", help: "With a URL: send this 'Name: value'. It may be repeated.")
}

extension Command {
  static let tryOut = Command(
    name: "try", summary: "Poll a feed once and show what happens, or propose a feed for a URL.",
    operands: ["NAME|URL"],
    flags: [.replay, .header],
    details: """
      With a feed's or stream's name it prints the records, and on standard error the requests and why a field is null.
      It touches no state or sink. With a URL it prints a whole configuration, proposed from the reply.
      """,
    examples: ["scheduler try headlines", "scheduler try https://example.com/api/posts > plugins.yaml"]
  ) { arguments, environment throws(Exit) in
    let target = arguments.operands[0]
    if let address = WebAddress(target), address.isHTTP {
      environment.print(try Probe(arguments, environment).propose(for: address))
    } else if arguments.has(.header) {
      throw .misuse("-H goes with a URL; a feed has its headers under 'with'")
    } else {
      try Trial(of: target, arguments, environment).run()
    }
  }
}
