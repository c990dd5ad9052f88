/// A variable that an operator's closures share during one subscription.
final class SubscriptionState<Value> {
  var value: Value

  fileprivate init(_ value: Value) { self.value = value }
}

/// A publisher that `build` makes anew for each subscriber, with a fresh variable.
func withState<Value, Output, Failure>(
  _ initial: Value, _ build: @escaping (SubscriptionState<Value>) -> AnyPublisher<Output, Failure>
) -> AnyPublisher<Output, Failure> {
  AnyPublisher(Deferred { build(SubscriptionState(initial)) })
}
