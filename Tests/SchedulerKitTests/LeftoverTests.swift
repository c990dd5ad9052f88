import Foundation
import SchedulerKit
import TestSupport
import Testing

@Suite struct LeftoverTests {
  @Test func serversAndAStartThatFailsLeaveNoThread() async {
    // In a process of its own, where no other test has threads.
    await #expect(processExitsWith: .success) { try await serveAndStop() }
  }
}

private func serveAndStop() async throws {
  func isRunning(_ name: String) throws -> Bool {
    try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").contains {
      (try? String(contentsOfFile: "/proc/self/task/\($0)/comm", encoding: .utf8)) == name + "\n"
    }
  }
  let folder = try TemporaryFolder()
  // No other test uses this loopback address, so the port is free.
  let yaml = """
    feeds: {hook: {plugin: webhook, with: {listen: "127.0.0.77:\(20_000 + getpid() % 10_000)"}}}
    sinks: {clients: {type: socket, path: s.sock}}
    """
  let news = try EmbeddedScheduler(yaml: yaml, folder: folder.path)
  try await news.start()
  try #require(try await eventually { try isRunning("MHD-listen") })
  _ = try await SchedulerClient(socket: folder["s.sock"]).status()
  try #require(try isRunning("socket-request"))
  let refusal = await failure { try await EmbeddedScheduler(yaml: yaml, folder: folder.path).start() }
  try #require(refusal?.kind == .unavailable)
  await news.stop()
  for name in ["MHD-listen", "socket-request", "worker timers"] {
    try #require(try await eventually { try !isRunning(name) }, "\(name) is left")
  }
}
