/// What sets `combineLatest`, `zip` and `withLatestFrom` apart in the library, besides their machines.
struct Join<Rule: Machine> where Rule.Output == Joined<Rule.Input> {
  let machine: Rule
  /// What to ask of an upstream, given the room downstream (never none).
  let demand: (_ port: Int, _ room: Demand, VolatileMemory<Rule.Held>) -> Demand
  /// Whether nothing more can come out, now that this upstream has finished.
  let isExhausted: (_ port: Int, VolatileMemory<Rule.Held>) -> Bool

  /// It also finishes when all upstreams have. Ports are asked in the order of `ports`.
  func publisher<Failure>(
    of upstreams: [AnyPublisher<Rule.Input, Failure>], asking ports: [Int]? = nil
  ) -> AnyPublisher<[Rule.Input], Failure> {
    AnyPublisher<Rule.Output, Failure> { outlet in
      let run = MachineRun(machine, ports: upstreams.count, into: outlet)
      var finished: [Int] = []
      let finishIfExhausted = {
        if finished.count == upstreams.count || finished.contains(where: { isExhausted($0, run.memory) }) {
          run.flush(then: .finished)
        }
      }
      let inlets = upstreams.indices.map { port in
        outlet.makeInlet(
          value: { (value: Rule.Input) in
            run.receive(value, port: port)
            finishIfExhausted()
          },
          completion: outlet.onFinish {
            finished.append(port)
            finishIfExhausted()
          })
      }
      let order = ports ?? Array(inlets.indices)
      outlet.drive {
        finishIfExhausted()
        run.keepTime()
        // Each is asked before any has used the room up, so none starves.
        let room = outlet.room
        guard room > .none else { return }
        let wanted = order.map { demand($0, room, run.memory) }
        for (port, demand) in Swift.zip(order, wanted) { inlets[port].demand(upTo: demand) }
      } thenSubscribe: {
        for port in order { inlets[port].subscribe(to: upstreams[port]) }
      }
    }.map(\.values)
  }
}

/// A value of either of two publishers, so that a join of different types can use the machines for one.
enum Either<Left, Right> {
  case left(Left)
  case right(Right)
}

extension Publisher {
  /// Joins this publisher with one of another type, by a join of many of one type.
  func pair<Other: Publisher>(
    with other: Other,
    by join: ([AnyPublisher<Either<Output, Other.Output>, Failure>]) -> some Publisher<
      [Either<Output, Other.Output>], Failure
    >
  ) -> AnyPublisher<(Output, Other.Output), Failure> where Other.Failure == Failure {
    join([map(Either.left), other.map(Either.right)]).compactMap {
      guard case .left(let left) = $0[0], case .right(let right) = $0[1] else { return nil }
      return (left, right)
    }
  }
}
