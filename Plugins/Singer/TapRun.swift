import Platform
import PluginKit
import Programs

/// One poll of a tap: its discovery, and then its sync.
struct TapRun {
  let options: Singer.Options
  let folder: String
  let files: PrivateFolder
  let limits: RunningProgram.Limits
  let poll: BlockingPoll

  /// - Parameter state: the last `STATE`; null at first.
  func run(from state: JSON) throws(FetchError) {
    var arguments = ["--config", try files.save(options.config ?? [:], as: "config.json")]
    let discovery = try start(arguments + ["--discover"])
    var catalog: Catalog?
    do {
      catalog = try readCatalog(from: discovery)
    } catch {
      var notice = Page()
      notice.warnings = ["the tap runs without a catalog, since its discovery failed: \(error)"]
      try poll.emit(notice)
    }
    if let catalog {
      arguments += ["--catalog", try files.save(catalog.selecting(options.streams), as: "catalog.json")]
    }
    if !state.isNull { arguments += ["--state", try files.save(state, as: "state.json")] }

    let tap = try start(arguments)
    defer { tap.end() }
    var messages = TapMessages(catalog: catalog, streams: options.streams, limits: limits)
    while let lines = tap.nextLines(within: limits) {
      for page in messages.pages(of: lines) { try poll.emit(page) }
    }
    if let failure = tap.failure(within: limits) { throw failure }
  }

  private func start(_ arguments: [String]) throws(FetchError) -> RunningProgram {
    let process = try Subprocess.start(options.command + arguments, env: options.env, in: folder)
    // The files are removed here too, since the scheduler may be about to exit.
    poll.onCancel { [files] in
      process.cancel()
      files.remove()
    }
    return RunningProgram(process, name: options.command[0])
  }

  private func readCatalog(from discovery: RunningProgram) throws(FetchError) -> Catalog {
    var output = Bytes()
    while let lines = discovery.nextLines(within: limits) {
      // A tap that does not know `--discover` may begin a whole sync instead.
      if output.isEmpty, (try? lines[0].json(within: limits))?["type"].string != nil {
        throw discovery.error(.plugin, "sent messages in place of a catalog")
      }
      for line in lines {
        guard let bytes = line.bytes, output.count + bytes.count <= limits.lineLength else {
          throw discovery.error(.limit, "printed a catalog larger than limits.bodySize")
        }
        output += bytes
        output.append(.newline)
      }
    }
    if let failure = discovery.failure(within: limits) { throw failure }
    guard let catalog = (try? JSON(parsing: output, maxDepth: limits.depth)).flatMap(Catalog.init) else {
      throw discovery.error(.plugin, "printed no catalog")
    }
    return catalog
  }
}
