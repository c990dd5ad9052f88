import Platform
import PluginKit

/// Watches the files that feeds read, so that a change starts a poll.
final class WatchedFiles {
  private let events: EventRunner
  private let log: Log
  private let onChange: (FeedInstance) -> Void
  private var readers: [String: [FeedInstance]] = [:]
  private var watcher: FileWatcher?

  init(events: EventRunner, log: Log, onChange: @escaping (FeedInstance) -> Void) {
    self.events = events
    self.log = log
    self.onChange = onChange
  }

  /// - Parameter readers: for each path, the instances that read it.
  func watch(_ readers: [String: [FeedInstance]]) {
    defer { self.readers = readers }
    guard Set(readers.keys) != Set(self.readers.keys) else { return }
    watcher.take()?.stop()
    guard !readers.isEmpty else { return }
    let files = Confined(self, to: events.scheduler)
    do {
      watcher = try FileWatcher(paths: Array(readers.keys)) { path in
        files.send { files in files.events.run { files.readers[path]?.forEach(files.onChange) } }
      }
    } catch {
      log.warning("\(error); files are read on their schedule only")
    }
  }
}
