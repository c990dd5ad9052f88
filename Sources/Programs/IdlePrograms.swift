import Platform

/// The running copies of one program that have finished a poll, and can be given another.
final class IdlePrograms: Sendable {
  /// Long enough to save a start for each value of a `forEach` and each dependent call. Between the polls of a usual
  /// schedule the program is not running, so it takes no memory, and an edit to it counts at the next poll.
  private static let patience = Duration.seconds(5)

  private let programs = Locked<[(ticket: UInt64, program: RunningProgram)]>([])

  func take() -> RunningProgram? { programs.withLock { $0.popLast()?.program } }

  func keep(_ program: RunningProgram) {
    let ticket = UInt64.random(in: 0 ... .max)
    programs.withLock { $0.append((ticket, program)) }
    do throws(SystemError) {
      try SystemThread(name: "idle-program", stackSize: SystemThread.smallStackSize) { [self] in
        programs.wait(atMost: Self.patience) { $0.contains { $0.ticket == ticket } ? nil : true }
        end(ticket)
      }
    } catch {
      end(ticket)
    }
  }

  /// Ends a program unless it has been taken.
  private func end(_ ticket: UInt64) {
    let program = programs.withLock { programs in
      programs.firstIndex { $0.ticket == ticket }.map { programs.remove(at: $0).program }
    }
    program?.end()
  }
}
