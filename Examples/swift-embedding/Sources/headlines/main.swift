// headlines [QUERY]: prints the first five stories that Hacker News has for a query.
import SchedulerKit

struct Story: Decodable {
  let title: String
  let points: Int?
}

let news = try EmbeddedScheduler(file: "plugins.yaml", log: { print("log:", $0) })
// For a scheduler that runs in another process, use: SchedulerClient(socket: "scheduler.sock")

try await news.start()
try await news.set("query", to: CommandLine.arguments.dropFirst().first ?? "swift")

// `after: 0` starts at the oldest record, so it does not matter whether the reply has come already.
let timer = ThreadScheduler(name: "timer")
let stories = news.records(from: "results", after: 0).prefix(5).timeout(.seconds(10), scheduler: timer)
for try await record in stories.values {
  let story = try record.data(as: Story.self)
  print("\(story.title) (\(story.points ?? 0) points)")
}

await news.stop()
