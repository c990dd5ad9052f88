import Platform
import PluginKit

/// Reads a file once it is no longer being rewritten, since half of a file would pass for the removal of the rest.
final class SettledRead {
  private static let checkInterval = Duration.milliseconds(250)
  /// How long a file must rest if its writer may have more to write.
  private static let quietTime = Duration.seconds(1)

  private let path: String
  private let context: PollContext
  private let completion: (Result<FileContent, FetchError>) -> Void
  private var timer: Alarm?
  private var waited = Duration.zero
  /// The status at the last check, and how long this poll had waited when it first saw that status.
  private var lastSeen: (status: FileStatus, waited: Duration)?

  init(_ path: String, in context: PollContext, completion: @escaping (Result<FileContent, FetchError>) -> Void) {
    self.path = path
    self.context = context
    self.completion = completion
  }

  func attempt() {
    do {
      if let content = try contentIfSettled() { return completion(.success(content)) }
      waited += Self.checkInterval
      timer = context.scheduler.after(Self.checkInterval) { self.attempt() }
    } catch {
      completion(.failure(error))
    }
  }

  func cancel() { timer.take()?.cancel() }

  private func contentIfSettled() throws(FetchError) -> FileContent? {
    let status = try FileStatus(of: path)
    if status != lastSeen?.status { lastSeen = (status, waited) }
    let isQuiet = max(status.age, waited - (lastSeen?.waited ?? waited)) >= Self.quietTime
    let isOutOfTime = waited >= context.timeout

    if status.size < context.cursor["size"].int ?? 0 {
      // `program > file` empties the file at once, and may take long to write it.
      let isOpen = FileStatus.isOpenForWriting(path) == true
      if isOpen, isOutOfTime, status.size == 0 {
        throw FetchError(.timeout, "\(path) has been emptied by a program that still has it open and writes nothing")
      }
      guard (isQuiet && !isOpen) || isOutOfTime else { return nil }
    }

    let content = try FileContent(of: path, limit: context.limits.bodySize, lastCursor: context.cursor)
    if isOutOfTime { return content }
    if content.hasOnlyGrown {
      // Nothing is missing, so a log that never rests can be read. It only gets a moment to end its last line.
      let isReady = isQuiet || waited >= Self.quietTime || content.endsWithLineBreak
      return isReady || (content.body.count > 0 && FileStatus.isOpenForWriting(path) == false) ? content : nil
    }
    guard isQuiet || FileStatus.isOpenForWriting(path) == false else { return nil }
    return try FileStatus(of: path) == status ? content : nil
  }
}
