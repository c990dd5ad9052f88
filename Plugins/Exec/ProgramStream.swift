import Platform
import PluginKit

/// One run of a program that prints for as long as it likes. Its output is read only when a page is wanted.
final class ProgramStream: Subscription {
  private let options: Exec.Options
  private let context: PollContext
  private var reader: LineReader?
  private var splitter = LineSplitter()
  private var program: Subprocess?
  /// Lets the reading thread take one more piece.
  private let mayRead = Locked(false)
  private var ready = Deque<Page>()
  private var completion: Completion<FetchError>?
  private var subscriber: (any Subscriber<Page, FetchError>)?
  private var demand = Demand.none
  private var isDelivering = false
  private var isReading = false

  /// A new run for each subscriber.
  struct Pages: Publisher {
    typealias Output = Page
    typealias Failure = FetchError

    let options: Exec.Options
    let context: PollContext

    func receive(subscriber: some Subscriber<Page, FetchError>) {
      subscriber.receive(subscription: ProgramStream(options, in: context, for: subscriber))
    }
  }

  private init(_ options: Exec.Options, in context: PollContext, for subscriber: any Subscriber<Page, FetchError>) {
    self.options = options
    self.context = context
    self.subscriber = subscriber
  }

  func request(_ more: Demand) {
    demand = demand + more
    if program == nil, completion == nil, subscriber != nil, demand > .none { start() }
    deliver()
  }

  func cancel() {
    subscriber = nil
    program?.cancel()
    mayRead.withLock { $0 = true }
  }

  private func start() {
    do {
      reader = try LineReader(options.reading, in: context)
      let program = try Subprocess.start(options.command, env: options.env, in: context.folder)
      let stream = Confined(self, to: context.scheduler)
      self.program = program
      SystemThread(name: "exec") { [mayRead] in
        while true {
          mayRead.wait { exchange(&$0, with: false) ? true : nil }
          guard let piece = program.read() else { break }
          stream.send { $0.receive(piece) }
        }
        let outcome = program.finish(endingChildren: true)
        stream.send { $0.end(outcome) }
      }
    } catch {
      completion = .failure(error)
    }
  }

  private func receive(_ piece: Bytes) {
    isReading = false
    queue(splitter.lines(adding: piece, limit: context.limits.bodySize))
    deliver()
  }

  private func end(_ outcome: Subprocess.Outcome) {
    // If the program failed, a last line without a line break may be incomplete, so it is dropped.
    if outcome.isSuccess, let last = splitter.finish() { queue([last]) }
    completion = outcome.failure(of: options.command[0]).map { .failure($0) } ?? .finished
    deliver()
  }

  private func queue(_ lines: [LineSplitter.Line]) {
    for page in reader?.pages(of: lines) ?? [] { ready.append(page) }
  }

  private func deliver() {
    guard !isDelivering else { return }
    isDelivering = true
    while demand > .none, let subscriber, let page = ready.popFirst() {
      demand = demand - .max(1)
      let more = subscriber.receive(page)
      demand = demand + more
    }
    isDelivering = false
    guard ready.isEmpty else { return }
    if let completion {
      subscriber.take()?.receive(completion: completion)
    } else if demand > .none, !isReading {
      isReading = true
      mayRead.withLock { $0 = true }
    }
  }
}
