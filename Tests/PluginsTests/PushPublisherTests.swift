import Platform
import PluginKit
import Reading
import Testing

/// Both ends of a `PushPublisher`: a source that the test speaks for, and a subscriber that asks only when told to.
private final class Ends: PushSource, Subscriber {
  let clock = VirtualScheduler(now: Instant(unixSeconds: 0))
  var outlet: PushOutlet?
  var subscription: (any Subscription)?
  var calls: [String] = []
  var pages: [Page] = []
  var completion: Completion<FetchError>?

  init() {
    let context = PollContext(
      http: HTTPClient { _, _ in AnyCancellable {} }, scheduler: clock, feed: "a", now: clock.now)
    let publisher = PushPublisher(in: context, canBeReplayed: false) { outlet in
      self.outlet = outlet
      return self
    }
    publisher.subscribe(self)
  }

  func open() { calls.append("open") }
  func read() { calls.append("read") }
  func close() { calls.append("close") }

  func receive(subscription: any Subscription) { self.subscription = subscription }
  func receive(completion: Completion<FetchError>) { self.completion = completion }

  func receive(_ page: Page) -> Demand {
    pages.append(page)
    return .none
  }
}

private func message(_ ids: String..., checkpoint: JSON? = nil) -> Page {
  var page = Page(ids.map { Item(kind: "item", id: $0) })
  page.checkpoint = checkpoint
  return page
}

@Test func messagesShareAPageUntilAnIDRepeatsAndNoCheckpointRunsAhead() {
  let ends = Ends()
  ends.subscription?.request(.max(2))
  let messages = [message("a", "a", checkpoint: 1), message("b", "a", checkpoint: 2), message("c")]
  ends.outlet?.send(messages, receipt: PageReceipt { _ in })
  #expect(ends.pages.map { $0.items.map(\.id) } == [["a", "b"], ["a", "c"]])
  #expect(ends.pages.map { $0.checkpoint?.int } == [1, 2])
  #expect(ends.pages.map { $0.receipt != nil } == [false, true])
}

@Test func aSourceIsReadOnlyOnDemandAndItsFailureFollowsItsPages() {
  let ends = Ends()
  #expect(ends.calls == [])
  ends.subscription?.request(.max(1))
  ends.outlet?.send([message("a")])
  #expect(ends.calls == ["open"])
  ends.subscription?.request(.max(1))
  ends.outlet?.send([message("b"), message("b")])
  ends.outlet?.finish(.failure(FetchError(.network, "lost")))
  #expect(ends.calls == ["open", "read", "close"] && ends.completion == nil)
  ends.subscription?.request(.max(1))
  #expect(ends.pages.count == 3 && ends.completion == .failure(FetchError(.network, "lost")))
}

@Test func pagesThatACancelDropsAreNotAcknowledged() {
  let ends = Ends()
  let answers = Locked<[Bool]>([])
  ends.subscription?.request(.max(1))
  ends.outlet?.send(
    [message("a"), message("a")], receipt: PageReceipt { isStored in answers.withLock { $0.append(isStored) } })
  ends.subscription?.cancel()
  #expect(answers.current == [false] && ends.calls == ["open", "close"])
}
