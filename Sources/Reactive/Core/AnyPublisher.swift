/// A publisher known only by its output and failure, which is what every operator returns.
public struct AnyPublisher<Output, Failure: Error>: Publisher {
  private let attach: (any Subscriber<Output, Failure>) -> Void
  /// Set if this is the `$name` of a `@Published` property, for `assign(to:)`.
  var publishedProperty: AnyObject?

  public init(_ publisher: some Publisher<Output, Failure>) {
    attach = (type(of: publisher) == Self.self ? publisher as? Self : nil)?.attach ?? { $0.subscribe(to: publisher) }
  }

  /// A publisher that runs `connect` for each subscriber.
  init(connect: @escaping (Outlet<Output, Failure>) -> Void) {
    attach = { Outlet.open(to: $0, connect) }
  }

  public func receive(subscriber: some Subscriber<Output, Failure>) { attach(subscriber) }
}

extension Subscriber {
  /// Opens the existential, which the compiler does not do for an argument with primary associated types.
  fileprivate func subscribe(to publisher: some Publisher<Input, Failure>) { publisher.receive(subscriber: self) }
}
