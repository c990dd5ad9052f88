import Configuration
import Delivery
import Engine
import Platform
import Store

extension Command {
  static let backup = Command(
    name: "backup", summary: "Copy the state into a new folder, without stopping the polls.", operands: ["FOLDER"],
    flags: [.json],
    details: "The copy is consistent, also of a PostgreSQL state. To go on from it, name it as state.path. "
      + "It never writes over a folder that holds anything.",
    examples: ["scheduler backup backups/$(date +%F)"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configurationWithoutKeys(arguments)
    let folder = arguments.operands[0]
    guard !folder.isEmpty else { throw .misuse("backup needs the name of a folder") }
    let copied: Backup.Copied
    do {
      copied = try Backup(configuration: configuration).write(to: folder, showsProgress: environment.isErrorATerminal)
    } catch {
      throw Exit(error, masking: Secrets(configuration.secrets))
    }
    let result: JSON = [
      "folder": .string(Path.absolute(folder)), "head": JSON(copied.seq), "bytes": JSON(copied.bytes),
    ]
    guard !arguments.has(.json) else { return environment.print(result.description) }
    environment.say("copied the state to \(folder), up to seq \(copied.seq)")
  }
}

private struct Backup {
  struct Copied {
    var bytes = 0
    var seq = 0
  }

  let configuration: Configuration

  func write(to folder: String, showsProgress: Bool) throws -> Copied {
    // A signal must end the copy by a throw, so that the unfinished folder is removed.
    let signals = MainThreadEvents()
    signals.listenForSignals()
    // A run from an empty copy would emit every item again.
    guard let store = try configuration.state.openToRead() else { throw Exit.failure("there is no state to copy") }
    defer { store.close() }
    let head = try store.head()
    let copied = Locked(Copied())
    let progress = ProgressLine(isWanted: showsProgress) {
      let current = copied.current
      return "copied \(current.bytes >> 20) MB, up to seq \(current.seq) of \(max(head, current.seq))"
    }
    defer { progress.end() }
    func report(bytes: Int, seq: Int) throws(StoreError) {
      copied.withLock { $0 = Copied(bytes: bytes, seq: seq) }
      if signals.isStopWanted { throw StoreError(.unavailable, "interrupted; no backup was made") }
    }
    // Of a shared store, this machine's cursors become those of the folder.
    let sinks = store is any SharedStore ? try StoredSinks.resolvingNames(in: configuration, on: store).sinks : []
    let cursors = CursorHandover(of: sinks, from: Runtime.nodeName(for: configuration))
    try SQLiteStore.makeBackup(of: store, in: folder, adapt: cursors.adapt, progress: report)
    return copied.current
  }
}
