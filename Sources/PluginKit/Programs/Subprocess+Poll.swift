import Platform

extension Subprocess {
  /// Starts the program of a poll.
  package static func start(
    _ command: [String], env: Parameters? = nil, in folder: String, keepsInputOpen: Bool = false
  )
    throws(FetchError) -> Subprocess
  {
    do {
      let variables = Dictionary((env?.entries ?? []).map { ($0.name, $0.value) }) { _, last in last }
      return try Subprocess(command, folder: folder, environment: variables, keepsInputOpen: keepsInputOpen)
    } catch {
      let isOneLine = command.first?.contains(" ") == true
      throw FetchError(.plugin, error.description + (isOneLine ? "; write command as a list: [program, argument]" : ""))
    }
  }
}

extension Subprocess.Outcome {
  /// Why the poll failed, or nil if the program succeeded.
  package func failure(of program: String) -> FetchError? {
    let message = "\(program) \(complaint)"
    switch ending {
    case .exited(0): return nil
    case .timedOut: return FetchError(.timeout, message)
    case .tooMuchOutput: return FetchError(.limit, "\(message) (limits.bodySize)")
    default: return FetchError(.plugin, message)
    }
  }
}
