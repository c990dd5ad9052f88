// operators sequence|subject|stream COUNT FILE
//
// Sends COUNT values through map, filter, merge and combineLatest, and writes the number and the sum of the results to
// FILE. Each half of the values has its own map and filter, and the merged halves are combined with a factor.
import Glibc
import Reactive

struct Tally {
  var count = 0
  var sum = 0

  mutating func add(_ value: Int) {
    count += 1
    sum &+= value
  }
}

nonisolated let factor = 7
@Sendable func tripled(_ value: Int) -> Int { value &* 3 }
@Sendable func isKept(_ value: Int) -> Bool { value % 10 != 0 }

/// - Parameter feed: is called once the chain is subscribed.
func throughReactive(_ low: some Publisher<Int, Never>, _ high: some Publisher<Int, Never>, feed: () -> Void) -> Tally {
  var tally = Tally()
  let merged = low.map(tripled).filter(isKept).merge(with: high.map(tripled).filter(isKept))
  let subscription = Just(factor).combineLatest(merged).sink { tally.add($0 &* $1) }
  feed()
  subscription.cancel()
  return tally
}

/// A stream that jobs fill side by side, and that finishes when all of them have.
func stream<Value: Sendable>(filledBy jobs: [@Sendable (AsyncStream<Value>.Continuation) async -> Void])
  -> AsyncStream<Value>
{
  AsyncStream { output in
    Task {
      await withDiscardingTaskGroup { group in
        for job in jobs { group.addTask { await job(output) } }
      }
      output.finish()
    }
  }
}

func throughAsyncStream(_ halves: [Range<Int>]) async -> Tally {
  enum Side {
    case factor(Int)
    case value(Int)
  }
  let merged: AsyncStream<Int> = stream(
    filledBy: halves.map { half in
      { output in
        let source: AsyncStream<Int> = stream(filledBy: [{ for value in half { $0.yield(value) } }])
        for await value in source.map(tripled).filter(isKept) { output.yield(value) }
      }
    })
  let sides: AsyncStream<Side> = stream(filledBy: [
    { output in
      output.yield(.factor(factor))
      for await value in merged { output.yield(.value(value)) }
    }
  ])
  var tally = Tally()
  var latestFactor: Int?
  var latestValue: Int?
  for await side in sides {
    switch side {
    case .factor(let factor): latestFactor = factor
    case .value(let value): latestValue = value
    }
    if let latestFactor, let latestValue { tally.add(latestFactor &* latestValue) }
  }
  return tally
}

func measure(_ way: String, count: Int) async -> Tally {
  let low = 0..<count / 2
  let high = count / 2..<count
  switch way {
  case "sequence": return throughReactive(low.publisher, high.publisher) {}
  case "subject":
    let lowSubject = PassthroughSubject<Int, Never>()
    let highSubject = PassthroughSubject<Int, Never>()
    return throughReactive(lowSubject, highSubject) {
      for value in low { lowSubject.send(value) }
      for value in high { highSubject.send(value) }
    }
  default: return await throughAsyncStream([low, high])
  }
}

let arguments = CommandLine.arguments
guard arguments.count == 4, let count = Int(arguments[2]), let file = fopen(arguments[3], "w") else {
  fatalError("usage: operators sequence|subject|stream COUNT FILE")
}
let tally = await measure(arguments[1], count: count)
fputs("\(tally.count) \(tally.sum)\n", file)
fclose(file)
