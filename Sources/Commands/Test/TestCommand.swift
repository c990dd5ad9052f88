import Configuration

extension Command {
  static let test = Command(
    name: "test", summary: "Run tests of a configuration, written in YAML, on a virtual clock.", operands: ["FILE..."],
    details: "A test gives replies and inputs at set times, and lists the records that it expects. No request leaves.",
    examples: ["scheduler test tests.yaml"]
  ) { arguments, environment throws(Exit) in
    var passed = 0
    var failed = 0
    for path in arguments.operands {
      let file: TestFile
      let configuration: Configuration
      do throws(Diagnostics) {
        file = try TestFile(path: path)
        var environment = environment
        environment.variables.merge(file.environment) { _, own in own }
        configuration = try environment.loader(isReplay: true).load(path: arguments[.config] ?? file.configurationPath)
        try file.check(against: configuration)
      } catch {
        throw Exit(error)
      }
      for test in file.tests {
        let differences = try TestRun(of: test, on: configuration).run()
        if differences.isEmpty { passed += 1 } else { failed += 1 }
        environment.say("\(differences.isEmpty ? "ok  " : "FAIL") \(path): \(test.name)".printableLine)
        for line in differences { environment.say("     " + line.printableLine) }
      }
    }
    environment.say("\(passed) passed, \(failed) failed")
    if failed > 0 { throw .failure() }
  }
}
