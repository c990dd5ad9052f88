import Foundation
import Platform
import Reactive

extension Timer {
  /// A publisher of the date at each interval, once it is connected.
  public static func publish(
    every interval: TimeInterval, tolerance: TimeInterval? = nil, on runLoop: RunLoop, in mode: RunLoop.Mode,
    options: SchedulerOptions? = nil
  ) -> TimerPublisher {
    TimerPublisher(interval: interval, tolerance: tolerance, runLoop: runLoop, mode: mode, options: options)
  }

  /// The ticks of one timer, for all of its subscribers. A subscriber without demand misses the tick.
  public final class TimerPublisher: ConnectablePublisher {
    public typealias Output = Date
    public typealias Failure = Never

    public let interval: TimeInterval
    public let tolerance: TimeInterval?
    public let runLoop: RunLoop
    public let mode: RunLoop.Mode
    public let options: SchedulerOptions?
    private let ticks = PassthroughSubject<Date, Never>()
    private let running = Locked<Timer?>(nil)

    public init(
      interval: TimeInterval, tolerance: TimeInterval? = nil, runLoop: RunLoop, mode: RunLoop.Mode,
      options: SchedulerOptions? = nil
    ) {
      self.interval = interval
      self.tolerance = tolerance
      self.runLoop = runLoop
      self.mode = mode
      self.options = options
    }

    public func receive(subscriber: some Subscriber<Date, Never>) { ticks.subscribe(subscriber) }

    /// Starts the timer unless it runs already. Cancelling the result stops it, and releasing the result does not.
    public func connect() -> any Cancellable {
      running.withLock { running in
        guard running == nil else { return }
        let timer = Timer(timeInterval: interval, repeats: true) { [ticks] _ in ticks.send(Date()) }
        timer.tolerance = tolerance ?? 0
        runLoop.add(timer, forMode: mode)
        running = timer
      }
      return Alarm { [running] in running.withLock { $0.take() }?.invalidate() }
    }
  }
}
