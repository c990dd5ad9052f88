import CLinux
import Glibc

/// A running program, in a process group of its own so that it can be ended with its children.
///
/// One thread calls `run`, or `read` and then `finish`; these block. Any thread may `cancel`.
/// A program whose input is kept open is given more with `write`, on the thread that reads.
package final class Subprocess: @unchecked Sendable {
  /// How a program ended.
  package struct Outcome: Sendable {
    package enum Ending: Equatable, Sendable {
      case exited(Int32)
      case signalled(Int32)
      case timedOut
      case tooMuchOutput
      case cancelled
    }

    package let ending: Ending
    /// Its standard output, where `run` kept it.
    package var output = Bytes()
    /// The last lines of its standard error.
    package let errorTail: String

    package var isSuccess: Bool { ending == .exited(0) }

    /// What went wrong, worded to follow the program's name, with its standard error.
    package var complaint: String {
      let what =
        switch ending {
        case .exited(let status): "exited with status \(status)"
        case .signalled(let signal): "was ended by signal \(signal)"
        case .timedOut: "was still running at the time-out"
        case .tooMuchOutput: "wrote more than the limit"
        case .cancelled: "was stopped"
        }
      return errorTail.isEmpty ? what : "\(what): \(errorTail)"
    }
  }

  private static let errorTailSize = 2000
  /// The time that a program gets to end by itself, after SIGTERM or the end of its open input, before SIGKILL.
  private static let grace = Duration.milliseconds(500)

  /// The programs that are not yet reaped. Only these may be signalled, since another's id may have been reused.
  private static let unreaped: Locked<[pid_t: Subprocess]> = {
    atexit { Subprocess.endAll() }
    return Locked([:])
  }()

  private let process: pid_t
  private let wakeSignal: Int32
  private let endSignal: Int32
  /// Nil if the program got all its input at the start.
  private let inputPipe: InputPipe?
  private let interruption = Locked<Outcome.Ending?>(nil)
  private var outputPipe: Int32
  private var errorPipe: Int32
  private var errorTail = Bytes()
  private var isTailCut = false
  /// What may still be read once the program has ended, since a child that it left behind could write for ever.
  private var lastBytes = 1 << 20

  /// Starts `command` without a shell. `environment` adds to this program's own, and `input` is its whole standard input.
  /// - Parameter keepsInputOpen: its standard input is what `write` is given instead.
  package init(
    _ command: [String], folder: String = ".", environment: [String: String] = [:], input: Bytes = [],
    keepsInputOpen: Bool = false
  ) throws(SystemError) {
    let action = "run \(command.first ?? "an empty command")"
    guard let name = command.first else { throw SystemError(action, code: EINVAL) }
    let variables = Self.variables(adding: environment)
    guard !(command + variables).contains(where: { $0.utf8.contains(0) }) else {
      throw SystemError(action + " with a NUL character in an argument or variable", code: EINVAL)
    }
    let inputPipe = keepsInputOpen ? try InputPipe(for: action) : nil
    defer { inputPipe?.closeReadingEnd() }
    // A file, not a pipe, so that a program that reads none of its input can neither block nor break the writer.
    let (inputFile, wakeSignal) = (linux_memory_file(), eventfd(0, Int32(EFD_CLOEXEC)))
    var (output, errors, process): ([Int32], [Int32], pid_t) = ([-1, -1], [-1, -1], 0)
    defer { for descriptor in [inputFile, output[1], errors[1]] { close(descriptor) } }
    do throws(SystemError) {
      guard inputFile >= 0, wakeSignal >= 0, linux_pipe(&output) == 0, linux_pipe(&errors) == 0 else {
        throw SystemError(action)
      }
      try Files.write(input, to: inputFile, named: "the input of \(name)")
      lseek(inputFile, 0, SEEK_SET)
      let (arguments, pairs) = (command.map { strdup($0) } + [nil], variables.map { strdup($0) } + [nil])
      defer { for text in arguments + pairs { free(text) } }
      let program = Self.locate(name, onPath: environment["PATH"], from: folder)
      let source = inputPipe?.readingEnd ?? inputFile
      let status = linux_spawn(&process, program, arguments, pairs, folder, source, output[1], errors[1])
      guard status == 0 else { throw SystemError(action, code: status) }
    } catch {
      for descriptor in [wakeSignal, output[0], errors[0]] { close(descriptor) }
      throw error
    }
    self.process = process
    self.wakeSignal = wakeSignal
    endSignal = linux_process_descriptor(process)
    outputPipe = output[0]
    errorPipe = errors[0]
    self.inputPipe = inputPipe
    Self.unreaped.withLock { $0[self.process] = self }
  }

  deinit { for descriptor in [wakeSignal, endSignal, outputPipe, errorPipe] { close(descriptor) } }

  /// Waits for the end. Output past `outputLimit` ends the program; with nil, the output is thrown away.
  /// - Parameter keep: takes the output piece by piece, which `Outcome.output` then lacks.
  package func run(timeout: Duration, outputLimit: Int?, keep: ((Bytes) -> Void)? = nil) -> Outcome {
    let deadline = SystemClock.monotonic.now + timeout
    var output = Bytes()
    var size = 0
    while let chunk = read(until: deadline) {
      guard let outputLimit else { continue }
      size += chunk.count
      if size > outputLimit { interrupt(.tooMuchOutput) } else if let keep { keep(chunk) } else { output += chunk }
    }
    var outcome = finish()
    outcome.output = output
    return outcome
  }

  /// The next bytes of its output; nil once it has ended or was cancelled. While nobody reads, the program waits.
  package func read() -> Bytes? { read(until: nil) }

  /// Adds to its open input without waiting. What the pipe has no room for is sent during `read`.
  package func write(_ bytes: Bytes) { inputPipe?.send(bytes) }

  /// How many bytes of `write` wait because the program does not read.
  package var unsentInput: Int { inputPipe?.unsentCount ?? 0 }

  /// Whether it has been cancelled, or has passed a limit.
  package var isInterrupted: Bool { interruption.current != nil }

  /// Leaves what it has written to standard error so far out of its `Outcome`.
  package func forgetErrors() {
    errorTail = []
    isTailCut = false
  }

  /// Ends the program and its children. It does not wait. One with an open input is told by closing that.
  package func cancel() { interrupt(.cancelled) }

  /// Reaps the program after `read` gave nil. `endingChildren` also ends those that a normal exit left behind.
  package func finish(endingChildren: Bool = false) -> Outcome {
    let interruption = interruption.current
    if interruption != nil {
      waitForEnd(until: SystemClock.monotonic.now + Self.grace)
      _ = wait(milliseconds: 0)
    }
    if interruption != nil || endingChildren { signal(SIGKILL) }
    Self.unreaped.withLock { $0[process] = nil }
    var status: Int32 = 0
    while waitpid(process, &status, 0) < 0, errno == EINTR {}
    let ending: Outcome.Ending = status & 0x7F == 0 ? .exited(status >> 8 & 0xFF) : .signalled(status & 0x7F)
    // A cut in the middle of a word could leave half a secret, which no mask would know.
    let tail = isTailCut ? Bytes(errorTail.drop { !$0.isASCIISpace }) : errorTail
    return Outcome(ending: interruption ?? ending, errorTail: (isTailCut ? "…" : "") + tail.text.withoutOuterSpace)
  }

  /// `read`, which ends the program at a time of `SystemClock.monotonic`.
  package func read(until deadline: Duration?) -> Bytes? {
    while interruption.current == nil {
      let hasEnded = linux_has_ended(process) != 0
      let left = deadline.map { $0 - SystemClock.monotonic.now } ?? .seconds(3600)
      if !hasEnded, left <= .zero { interrupt(.timedOut) }
      let longest: Duration = endSignal >= 0 ? .seconds(3600) : .milliseconds(10)
      let found = wait(milliseconds: hasEnded ? 0 : Int32(min(max(left, .zero), longest) / .milliseconds(1)) + 1)
      if hasEnded { lastBytes -= found.count }
      if !found.output.isEmpty, lastBytes >= 0 { return found.output }
      if hasEnded, found.count == 0 || lastBytes < 0 { return nil }
    }
    return nil
  }

  /// Waits for anything to happen, and reads both pipes once. `count` is the bytes that came from either.
  private func wait(milliseconds: Int32) -> (output: Bytes, count: Int) {
    var waits = [outputPipe, errorPipe, wakeSignal, endSignal].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
    waits.append(pollfd(fd: inputPipe?.descriptorToWatch ?? -1, events: Int16(POLLOUT), revents: 0))
    while poll(&waits, nfds_t(waits.count), milliseconds) < 0, errno == EINTR {}
    if waits[4].revents != 0 { inputPipe?.send([]) }
    let output = waits[0].revents == 0 ? [] : Self.take(from: &outputPipe)
    let errors = waits[1].revents == 0 ? [] : Self.take(from: &errorPipe)
    errorTail += errors
    if errorTail.count > Self.errorTailSize { (errorTail, isTailCut) = (errorTail.suffix(Self.errorTailSize), true) }
    return (output, output.count + errors.count)
  }

  /// Reads a pipe that is ready, and closes it at its end.
  private static func take(from pipe: inout Int32) -> Bytes {
    let bytes = Bytes(unsafeUninitializedCapacity: 1 << 16) { [pipe] buffer, count in
      count = max(Glibc.read(pipe, buffer.baseAddress, buffer.count), 0)
    }
    if bytes.isEmpty {
      close(pipe)
      pipe = -1
    }
    return bytes
  }

  private func interrupt(_ reason: Outcome.Ending) {
    interruption.withLock { $0 = $0 ?? reason }
    inputPipe?.close()
    if inputPipe == nil || reason != .cancelled { signal(SIGTERM) }
    eventfd_write(wakeSignal, 1)
  }

  /// Kills every program that still runs. `exit` does so by itself, so call this only before `_exit`.
  package static func endAll() {
    unreaped.withLock { programs in
      for program in programs.values { program.inputPipe?.close() }
      let deadline = SystemClock.monotonic.now + grace
      for (process, program) in programs {
        if program.inputPipe != nil { program.waitForEnd(until: deadline) }
        kill(-process, SIGKILL)
      }
    }
  }

  private func waitForEnd(until deadline: Duration) {
    while linux_has_ended(process) == 0, SystemClock.monotonic.now < deadline { usleep(2000) }
  }

  private func signal(_ number: Int32) {
    Self.unreaped.withLock { if $0[process] === self { kill(-process, number) } }
  }

  private static func variables(adding added: [String: String]) -> [String] {
    var (inherited, entry) = ([String](), environ)
    while let pair = entry.pointee.map({ String(cString: $0) }) {
      if added[String(pair.prefix { $0 != "=" })] == nil { inherited.append(pair) }
      entry += 1
    }
    return inherited + added.map { "\($0)=\($1)" }
  }

  /// `posix_spawnp` searches this program's `PATH`, not the one that the child is given.
  private static func locate(_ name: String, onPath path: String?, from folder: String) -> String {
    guard let path, !name.contains("/") else { return name }
    let candidates = path.split(separator: ":").map { Path.join(String($0), name) }
    return candidates.first { access(Path.join(folder, $0), X_OK) == 0 } ?? name
  }
}
