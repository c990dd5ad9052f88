import Foundation
import Reactive

extension NotificationCenter {
  /// A publisher of the notifications with this name, from one object or from any.
  public func publisher(for name: Notification.Name, object: AnyObject? = nil) -> Publisher {
    Publisher(center: self, name: name, object: object)
  }

  /// Notifications, on the thread that posts them. A subscriber without demand misses one.
  public struct Publisher: Reactive.Publisher {
    public typealias Output = Notification
    public typealias Failure = Never

    public let center: NotificationCenter
    public let name: Notification.Name
    public let object: AnyObject?

    public init(center: NotificationCenter, name: Notification.Name, object: AnyObject? = nil) {
      self.center = center
      self.name = name
      self.object = object
    }

    public func receive(subscriber: some Subscriber<Notification, Never>) {
      let subject = Unchecked(PassthroughSubject<Notification, Never>())
      var observer: (any NSObjectProtocol)?
      subject.value.handleEvents(
        receiveSubscription: { _ in
          observer = center.addObserver(forName: name, object: object, queue: nil) { subject.value.send($0) }
        },
        receiveCancel: { if let observer { center.removeObserver(observer) } }
      )
      .subscribe(subscriber)
    }
  }
}
