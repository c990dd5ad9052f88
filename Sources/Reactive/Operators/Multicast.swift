import Platform

/// A publisher that starts to emit when it is told to, and not when it is subscribed to.
public protocol ConnectablePublisher<Output, Failure>: Publisher {
  /// Starts the publisher. Cancelling the result stops it.
  func connect() -> any Cancellable
}

extension Publisher {
  /// Feeds a subject, until the result is cancelled or released.
  public func subscribe(_ subject: some Subject<Output, Failure>) -> AnyCancellable {
    handleEvents(receiveSubscription: { subject.send(subscription: $0) })
      .sink(receiveCompletion: { subject.send(completion: $0) }, receiveValue: { subject.send($0) })
  }

  /// Shares one subscription through a subject, from `connect()` on. The subject is made when it is first needed.
  public func multicast<Shared: Subject<Output, Failure>>(
    _ createSubject: @escaping () -> Shared
  ) -> Publishers.Multicast<Self, Shared> {
    Publishers.Multicast(upstream: self, createSubject: createSubject)
  }

  /// Shares one subscription through this subject, from `connect()` on.
  public func multicast<Shared: Subject<Output, Failure>>(subject: Shared) -> Publishers.Multicast<Self, Shared> {
    multicast { subject }
  }

  /// Shares one subscription, from `connect()` on.
  public func makeConnectable() -> Publishers.MakeConnectable<Self> { multicast(subject: PassthroughSubject()) }
}

extension ConnectablePublisher {
  /// Connects when the first subscriber comes, and disconnects when the last leaves.
  public func autoconnect() -> Publishers.Autoconnect<Self> { Publishers.Autoconnect(upstream: self) }
}

extension Publishers {
  public typealias MakeConnectable<Upstream: Publisher> = Multicast<
    Upstream, PassthroughSubject<Upstream.Output, Upstream.Failure>
  >

  /// What `multicast` returns.
  public final class Multicast<Upstream: Publisher, SubjectType: Subject>: ConnectablePublisher
  where Upstream.Output == SubjectType.Output, Upstream.Failure == SubjectType.Failure {
    public typealias Output = Upstream.Output
    public typealias Failure = Upstream.Failure

    public let upstream: Upstream
    public let createSubject: () -> SubjectType
    private let madeSubject = Locked<SubjectType?>(nil)

    public init(upstream: Upstream, createSubject: @escaping () -> SubjectType) {
      self.upstream = upstream
      self.createSubject = createSubject
    }

    public func receive(subscriber: some Subscriber<Output, Failure>) { subject.subscribe(subscriber) }
    public func connect() -> any Cancellable { upstream.subscribe(subject) }

    private var subject: SubjectType {
      madeSubject.withLock { made in
        let subject = made ?? createSubject()
        made = subject
        return subject
      }
    }
  }

  /// What `autoconnect` returns.
  public final class Autoconnect<Upstream: ConnectablePublisher>: Publisher {
    public typealias Output = Upstream.Output
    public typealias Failure = Upstream.Failure

    public let upstream: Upstream
    private let shared = SharedConnection<Connection>()

    public init(upstream: Upstream) { self.upstream = upstream }

    public func receive(subscriber: some Subscriber<Output, Failure>) {
      Outlet.open(to: subscriber) { [self] outlet in
        shared.keep(untilClosing: outlet)
        outlet.relay(upstream, value: outlet.send, completion: outlet.complete)
        guard outlet.isOpen else { return }
        let (connection, isNew) = shared.open(Connection.init)
        if isNew { connection.hold(upstream.connect()) }
      }
    }
  }
}

/// Stands for the result of `connect()`, whose last subscriber may leave before that call has returned.
private final class Connection: Cancellable {
  private let state = Locked<(held: (any Cancellable)?, isCancelled: Bool)>((nil, false))

  func hold(_ connection: any Cancellable) {
    let isCancelled = state.withLock { state in
      if !state.isCancelled { state.held = connection }
      return state.isCancelled
    }
    if isCancelled { connection.cancel() }
  }

  func cancel() {
    state.withLock { exchange(&$0, with: (nil, true)).held }?.cancel()
  }
}
