extension Outlet {
  /// Passes on the values of one publisher after another, with the demand that is still unmet.
  ///
  /// `successor` hears how each ended, and gives the next or completes the outlet. Subscribing is the pump's work,
  /// so a million publishers that end at once need no more stack than one.
  func follow<InputFailure>(
    _ first: AnyPublisher<Output, InputFailure>, waitsForDemand: Bool = false, seeing see: ((Output) -> Void)? = nil,
    successor: @escaping (Completion<InputFailure>) -> AnyPublisher<Output, InputFailure>?
  ) {
    var upcoming: AnyPublisher<Output, InputFailure>? = first
    var current: Inlet<Output, InputFailure>?
    onClose { current.take()?.cancel() }
    drive { [self] in
      if upcoming != nil, !waitsForDemand || mayStartWork(), let publisher = upcoming.take() {
        let inlet = Inlet<Output, InputFailure>(in: chain) { value in
          see?(value)
          self.send(value)
        } completion: { completion in
          upcoming = successor(completion)
          self.settle()
        }
        current = inlet
        inlet.demand(upTo: room)
        inlet.subscribe(to: publisher)
      }
      current?.demand(upTo: room)
    }
  }
}
