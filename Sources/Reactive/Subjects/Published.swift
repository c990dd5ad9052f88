/// A property whose values `$name` publishes. As in Combine, subscribers hear of a value just before it is set.
@propertyWrapper
public struct Published<Value> {
  private final class Storage {
    var value: Value
    let subject: CurrentValueSubject<Value, Never>

    init(_ value: Value) {
      self.value = value
      subject = CurrentValueSubject(value)
    }
  }

  private let storage: Storage

  public init(wrappedValue: Value) { storage = Storage(wrappedValue) }

  public var wrappedValue: Value {
    get { storage.value }
    nonmutating set {
      storage.subject.send(newValue)
      storage.value = storage.subject.value
    }
  }

  public var projectedValue: AnyPublisher<Value, Never> { AnyPublisher(storage.subject) }
}
