import Platform

/// Runs work that blocks on a thread of its own, so that it holds up none of Swift's few threads for tasks.
func onOwnThread<Value: Sendable>(
  _ work: @escaping @Sendable () throws(SchedulerError) -> Value
) async throws(SchedulerError) -> Value {
  let result = await withCheckedContinuation { (waiter: CheckedContinuation<Result<Value, SchedulerError>, Never>) in
    do throws(SchedulerError) {
      try startThread(named: "request") { waiter.resume(returning: Result(catching: work)) }
    } catch {
      waiter.resume(returning: .failure(error))
    }
  }
  return try result.get()
}

/// Throws if the system has no room for another thread. A library must not end its program for that.
func startThread(named name: String, _ body: @escaping @Sendable () -> Void) throws(SchedulerError) {
  do {
    try SystemThread(name: name, stackSize: SystemThread.stackSize, body)
  } catch {
    throw SchedulerError(.unavailable, error.description)
  }
}
