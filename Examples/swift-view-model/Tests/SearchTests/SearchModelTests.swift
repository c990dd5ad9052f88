import Reactive
import Search
import Testing

/// A service on a virtual clock. It takes one second, refuses the query `bad`, and never answers `slow`.
private final class FakeService {
  let clock = VirtualScheduler()
  private(set) var log: [String] = []

  func makeModel() -> SearchModel { SearchModel(search: search, scheduler: clock) }

  private func search(_ query: String) -> AnyPublisher<[Story], SearchError> {
    log.append("search \(query)")
    let reply: Result<[Story], SearchError> =
      query == "bad" ? .failure(.refused(status: 500)) : .success([Story(title: "About \(query)")])
    return reply.publisher
      .delay(for: query == "slow" ? .seconds(3600) : .seconds(1), scheduler: clock)
      .handleEvents(receiveCancel: { self.log.append("cancel \(query)") })
  }
}

@Suite struct SearchModelTests {
  private let service = FakeService()

  private func type(_ query: String, into model: SearchModel, thenWait seconds: Double) {
    model.query = query
    service.clock.advance(by: .seconds(seconds))
  }

  @Test func onlyTheTextAfterAPauseIsSearchedFor() {
    let model = service.makeModel()
    for text in ["s", "sw", "swift"] { type(text, into: model, thenWait: 0.2) }
    #expect(model.state == .empty)
    service.clock.advance(by: .seconds(0.5))
    #expect(model.state == .searching)
    service.clock.advance(by: .seconds(1))
    #expect(model.state == .found([Story(title: "About swift")]))
    #expect(service.log == ["search swift"])
  }

  @Test func aNewQueryCancelsTheRequestBefore() {
    let model = service.makeModel()
    type("rust", into: model, thenWait: 0.5)
    type("swift", into: model, thenWait: 2)
    #expect(service.log == ["search rust", "search swift", "cancel rust"])
    #expect(model.state == .found([Story(title: "About swift")]))
  }

  @Test func aFailureIsShownAndTheNextSearchWorks() {
    let model = service.makeModel()
    type("bad", into: model, thenWait: 2)
    #expect(model.state == .failed(.refused(status: 500)))
    type("slow", into: model, thenWait: 11)
    #expect(model.state == .failed(.timedOut))
    type("swift", into: model, thenWait: 2)
    #expect(model.state == .found([Story(title: "About swift")]))
  }

  @Test func releasingTheModelCancelsItsRequest() {
    type("swift", into: service.makeModel(), thenWait: 0.5)
    #expect(service.log == ["search swift", "cancel swift"])
  }
}
