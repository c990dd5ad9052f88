/// A property whose values `$name` publishes. As in Combine, subscribers hear of a value just before it is set.
@propertyWrapper
public struct Published<Value> {
  public typealias Publisher = AnyPublisher<Value, Never>

  private let storage: PublishedStorage<Value>

  public init(wrappedValue: Value) { storage = PublishedStorage(wrappedValue) }
  public init(initialValue: Value) { storage = PublishedStorage(initialValue) }

  public var wrappedValue: Value {
    get { storage.value }
    nonmutating set { storage.set(newValue) }
  }

  /// The setter does nothing. It is there so that `assign(to: &$name)` compiles.
  public var projectedValue: Publisher {
    get {
      var publisher = AnyPublisher(storage.subject)
      publisher.publishedProperty = AssignmentTarget(storage)
      return publisher
    }
    nonmutating set {}
  }
}

extension Published: @unchecked Sendable where Value: Sendable {}

extension Published: AnnouncesChanges {
  func announceChanges(through publisher: ObservableObjectPublisher) { storage.announceChanges(through: publisher) }
}

extension Publisher where Failure == Never {
  /// Writes each value to a `@Published` property, for as long as that exists. It does not keep its object alive.
  public func assign(to published: inout Published<Output>.Publisher) {
    guard let target = published.publishedProperty as? AssignmentTarget<Output> else {
      fatalError("assign(to:) needs the publisher of a @Published property, as in assign(to: &$name)")
    }
    target.storage?.follow(self)
  }
}

/// A weak reference, so that a chain which reads `$name` does not keep the assignments to that property going.
private final class AssignmentTarget<Value> {
  private(set) weak var storage: PublishedStorage<Value>?

  init(_ storage: PublishedStorage<Value>) { self.storage = storage }
}

private final class PublishedStorage<Value> {
  let subject: CurrentValueSubject<Value, Never>
  /// Guards the variables below.
  private let lock = Lock()
  private var stored: Value
  private var objectWillChange: ObservableObjectPublisher?
  private var assignments = Set<AnyCancellable>()

  init(_ value: Value) {
    stored = value
    subject = CurrentValueSubject(value)
  }

  var value: Value { lock.withLock { stored } }

  func set(_ value: Value) {
    lock.withLock { objectWillChange }?.send()
    subject.send(value)
    // A subscriber or another thread may have set a newer value since. The old one is released outside the lock.
    let replaced = lock.withLock { exchange(&stored, with: subject.value) }
    withExtendedLifetime(replaced) {}
  }

  func announceChanges(through publisher: ObservableObjectPublisher) {
    lock.withLock { objectWillChange = publisher }
  }

  func follow(_ publisher: some Publisher<Value, Never>) {
    weak var weakAssignment: AnyCancellable?
    let inlet = Inlet<Value, Never>.sink { [weak self] value in
      self?.set(value)
    } completion: { [weak self] _ in
      if let assignment = weakAssignment { self?.forget(assignment) }
    }
    let assignment = AnyCancellable(inlet)
    weakAssignment = assignment
    lock.withLock { _ = assignments.insert(assignment) }
    publisher.subscribe(inlet)
  }

  private func forget(_ assignment: AnyCancellable) {
    let removed = lock.withLock { assignments.remove(assignment) }
    withExtendedLifetime(removed) {}
  }
}
