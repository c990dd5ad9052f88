/// A publisher that makes a new publisher for each subscriber.
public struct Deferred<Made: Publisher>: Publisher {
  public typealias Output = Made.Output
  public typealias Failure = Made.Failure

  public let createPublisher: () -> Made

  public init(createPublisher: @escaping () -> Made) { self.createPublisher = createPublisher }

  public func receive(subscriber: some Subscriber<Output, Failure>) { createPublisher().subscribe(subscriber) }
}
