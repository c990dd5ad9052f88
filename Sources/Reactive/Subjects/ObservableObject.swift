import Platform

/// An object that tells its subscribers when it is about to change.
///
/// By default, `objectWillChange` emits before any of the object's `@Published` properties is set.
public protocol ObservableObject: AnyObject {
  associatedtype ObjectWillChangePublisher: Publisher = ObservableObjectPublisher
  where ObjectWillChangePublisher.Failure == Never

  var objectWillChange: ObjectWillChangePublisher { get }
}

extension ObservableObject where ObjectWillChangePublisher == ObservableObjectPublisher {
  public var objectWillChange: ObservableObjectPublisher {
    // Releasing a publisher may release its subscribers, whose `deinit` may call back in. So that is done unlocked.
    var released: [ObservableObjectPublisher] = []
    defer { withExtendedLifetime(released) {} }
    return DefaultPublishers.shared.withLock { $0.publisher(of: self, releasing: &released) }
  }
}

/// The default type of `objectWillChange`.
public final class ObservableObjectPublisher: Publisher, Sendable {
  public typealias Output = Void
  public typealias Failure = Never

  private let subject = PassthroughSubject<Void, Never>()

  public init() {}

  /// Tells the subscribers that the object is about to change.
  public func send() { subject.send() }

  public func receive(subscriber: some Subscriber<Void, Never>) { subject.subscribe(subscriber) }
}

/// A `@Published` property of any type.
protocol AnnouncesChanges {
  func announceChanges(through publisher: ObservableObjectPublisher)
}

/// The default `objectWillChange` of each object. A protocol cannot add a stored property, so they are kept here.
private struct DefaultPublishers {
  private struct Entry {
    weak var object: AnyObject?
    let publisher: ObservableObjectPublisher
  }

  static let shared = Locked(DefaultPublishers())

  private var entries: [ObjectIdentifier: Entry] = [:]
  /// When there are this many entries, those of released objects are removed.
  private var sweepSize = 64

  mutating func publisher(of object: AnyObject, releasing released: inout [ObservableObjectPublisher])
    -> ObservableObjectPublisher
  {
    // A new object may have the address of a released one.
    if let entry = entries[ObjectIdentifier(object)], entry.object != nil { return entry.publisher }
    let publisher = ObservableObjectPublisher()
    for mirror in sequence(first: Mirror(reflecting: object), next: \.superclassMirror) {
      for child in mirror.children { (child.value as? any AnnouncesChanges)?.announceChanges(through: publisher) }
    }
    let replaced = entries.updateValue(Entry(object: object, publisher: publisher), forKey: ObjectIdentifier(object))
    if let replaced { released.append(replaced.publisher) }
    if entries.count >= sweepSize {
      released += entries.values.map(\.publisher)
      entries = entries.filter { $0.value.object != nil }
      sweepSize = max(2 * entries.count, 64)
    }
    return publisher
  }
}
