import Glibc

extension Publisher {
  /// Shows each event to a closure on its way, and changes nothing.
  public func handleEvents(
    receiveSubscription: ((any Subscription) -> Void)? = nil, receiveOutput: ((Output) -> Void)? = nil,
    receiveCompletion: ((Completion<Failure>) -> Void)? = nil, receiveCancel: (() -> Void)? = nil,
    receiveRequest: ((Demand) -> Void)? = nil
  ) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      var isCompleted = false
      outlet.onClose { if !isCompleted { receiveCancel?() } }
      receiveSubscription?(outlet)
      let inlet = outlet.makeInlet { (value: Output) in
        receiveOutput?(value)
        outlet.send(value)
      } completion: { (completion: Completion<Failure>) in
        isCompleted = true
        receiveCompletion?(completion)
        outlet.complete(completion)
      }
      outlet.drive {
        let room = outlet.room
        if room > inlet.outstanding { receiveRequest?(room - inlet.outstanding) }
        inlet.demand(upTo: room)
      }
      inlet.subscribe(to: self)
    }
  }

  /// Writes a line for each event, to standard output unless `write` takes it.
  public func print(
    _ prefix: String = "", to write: @escaping (String) -> Void = { Swift.print($0) }
  ) -> AnyPublisher<Output, Failure> {
    let say = { write(prefix.isEmpty ? $0 : "\(prefix): \($0)") }
    return handleEvents(
      receiveSubscription: { _ in say("receive subscription") }, receiveOutput: { say("receive value: (\($0))") },
      receiveCompletion: {
        if case .failure(let error) = $0 { say("receive error: (\(error))") } else { say("receive finished") }
      },
      receiveCancel: { say("receive cancel") }, receiveRequest: { say("request \($0)") })
  }

  /// Writes a line for each event to a stream, or to standard output if that is nil.
  public func print(_ prefix: String = "", to stream: (any TextOutputStream)?) -> AnyPublisher<Output, Failure> {
    guard var stream else { return print(prefix) }
    return print(prefix) { stream.write($0 + "\n") }
  }

  /// Raises `SIGTRAP`, which stops in a debugger, at each event for which its closure gives true.
  public func breakpoint(
    receiveSubscription: ((any Subscription) -> Bool)? = nil, receiveOutput: ((Output) -> Bool)? = nil,
    receiveCompletion: ((Completion<Failure>) -> Bool)? = nil
  ) -> AnyPublisher<Output, Failure> {
    let stop = { (isWanted: Bool?) in if isWanted == true { raise(SIGTRAP) } }
    return handleEvents(
      receiveSubscription: { stop(receiveSubscription?($0)) }, receiveOutput: { stop(receiveOutput?($0)) },
      receiveCompletion: { stop(receiveCompletion?($0)) })
  }

  /// Raises `SIGTRAP`, which stops in a debugger, at a failure.
  public func breakpointOnError() -> AnyPublisher<Output, Failure> {
    breakpoint(receiveCompletion: { if case .failure = $0 { true } else { false } })
  }
}
