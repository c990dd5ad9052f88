extension Publishers {
  /// A publisher that plays recorded values and their completion to each subscriber. Combine calls it `Record`.
  public struct Record<Output, Failure: Error>: Publisher {
    /// Values, and the completion that follows them.
    public struct Recording {
      public private(set) var output: [Output] = []
      public private(set) var completion = Completion<Failure>.finished
      private var isComplete = false

      public init() {}

      public init(output: [Output], completion: Completion<Failure> = .finished) {
        self.output = output
        receive(completion: completion)
      }

      public mutating func receive(_ input: Output) {
        precondition(!isComplete, "a recording takes no value after its completion")
        output.append(input)
      }

      public mutating func receive(completion: Completion<Failure>) {
        precondition(!isComplete, "a recording takes only one completion")
        self.completion = completion
        isComplete = true
      }
    }

    public let recording: Recording

    public init(recording: Recording) { self.recording = recording }

    public init(output: [Output], completion: Completion<Failure>) {
      recording = Recording(output: output, completion: completion)
    }

    public init(record: (inout Recording) -> Void) {
      var recording = Recording()
      record(&recording)
      self.recording = recording
    }

    public func receive(subscriber: some Subscriber<Output, Failure>) {
      Outlet.open(to: subscriber) { outlet in
        outlet.relay(recording.output.publisher, value: outlet.send) { _ in outlet.complete(recording.completion) }
      }
    }
  }
}
