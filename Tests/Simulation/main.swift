import Glibc
import Platform

// Plays the scenarios of a range of seeds. docs/reliability.md describes the method.

let usage = """
  usage: simulation FIRST COUNT   plays COUNT seeds from FIRST on, and shrinks the first that fails
         simulation SEED          plays one seed, shrunk if it fails, and prints all that happens
  """
/// One seed in this many is played twice, to see that it replays exactly.
let replayInterval = 10

func shrunk(_ scenario: Scenario, breaking rule: String) -> Scenario {
  scenario.shrunk { (try? Runner($0).run().violation?.rule) == rule }
}

func explain(seed: Int) throws -> Bool {
  var scenario = Scenario(seed: seed)
  if let rule = try Runner(scenario).run().violation?.rule { scenario = shrunk(scenario, breaking: rule) }
  print(scenario.setup.yaml)
  guard let violation = try Runner(scenario, log: { print($0) }).run().violation else { return true }
  print("FAIL seed \(seed): \(violation.rule): \(violation.details)")
  return false
}

func play(seeds: Range<Int>) throws -> Bool {
  var failures = 0
  var records = 0
  var restarts = 0
  for seed in seeds {
    let outcome = try Runner(Scenario(seed: seed)).run()
    records += outcome.records
    restarts += outcome.restarts
    if let violation = outcome.violation {
      if failures == 0 { _ = try explain(seed: seed) } else { print("FAIL seed \(seed): \(violation.rule)") }
      failures += 1
    } else if seed % replayInterval == 0, try Runner(Scenario(seed: seed)).run().trace != outcome.trace {
      print("FAIL seed \(seed): it does not replay exactly")
      failures += 1
    }
  }
  print("\(records) records, \(restarts) restarts")
  print("simulation: \(seeds.count - failures) passed, \(failures) failed")
  return failures == 0
}

// Swift orders sets and dictionaries differently in each process unless this is set, and a seed must replay exactly.
if getenv("SWIFT_DETERMINISTIC_HASHING") == nil {
  setenv("SWIFT_DETERMINISTIC_HASHING", "1", 1)
  execv("/proc/self/exe", CommandLine.unsafeArgv)
}

let numbers = CommandLine.arguments.dropFirst().compactMap { UInt32($0) }.map(Int.init)
guard (1...2).contains(numbers.count), numbers.count == CommandLine.arguments.count - 1 else {
  print(usage)
  exit(2)
}
exit(try (numbers.count == 1 ? explain(seed: numbers[0]) : play(seeds: numbers[0]..<numbers[0] + numbers[1])) ? 0 : 1)
