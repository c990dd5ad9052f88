import Configuration
import Platform

extension Command {
  static let plan = Command(
    name: "plan", summary: "Show the polls, requests and quota use to expect, without the network.",
    flags: [.span, .start, .json, .graph],
    details: """
      The real engine runs on a virtual clock, from no state. Every poll succeeds and makes the requests that its
      plugin expects (one, for http), a long poll lasts its time-out, and dependent calls are left out. A feed with
      forEach.from is planned with the values that it has now.
      """,
    examples: ["scheduler plan --for 7d", "scheduler plan --graph"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configurationWithoutKeys(arguments)
    guard !arguments.has(.graph) else { return environment.print(Mermaid(of: configuration).text) }
    let span: Duration
    do { span = try Quantities.duration(arguments[.span] ?? "24h") } catch { throw .misuse("--for: \(error)") }
    guard span > .zero else { throw .misuse("--for must be longer than nothing") }
    guard let start = arguments[.start].map({ Instant(parsing: $0) }) ?? Instant(unixSeconds: Instant.now.unixSeconds)
    else {
      throw .misuse("--from takes a time such as 2026-03-01T00:00:00Z, not '\(arguments[.start] ?? "")'")
    }
    var planned = configuration
    do throws(Exit) { planned = try configuration.listingStoredValues() } catch {
      environment.say("note: the state cannot be read, so the feeds with forEach.from are planned without values")
    }
    do {
      let plan = try Plan(of: planned, from: start, for: span, keepsTimes: arguments.has(.json))
      let valueCounts = zip(configuration.feeds, planned.feeds).compactMap { written, listed in
        written.parent == nil ? nil : (feed: written.name, count: listed.forEach?.count ?? 0)
      }
      let report = PlanReport(
        plan: plan, configuration: configuration, valueCounts: valueCounts, start: start, span: span)
      environment.print(arguments.has(.json) ? report.json.description : report.text)
    } catch {
      throw .failure("\(error)")
    }
  }
}

extension Flag {
  fileprivate static let span = Flag(name: "for", value: "DURATION", help: "How long a span to plan (default: 24h).")
  fileprivate static let start = Flag(name: "from", value: "TIME", help: "When the span begins (default: now).")
  fileprivate static let graph = Flag(name: "graph", help: "Draw the feeds, streams and sinks in Mermaid instead.")
}

private struct PlanReport {
  let plan: Plan
  let configuration: Configuration
  /// For the feeds with `forEach.from`.
  let valueCounts: [(feed: String, count: Int)]
  let start: Instant
  let span: Duration

  private var feeds: [(name: String, figures: Plan.FeedFigures)] {
    configuration.feeds.map { ($0.name, plan.feeds[$0.name] ?? Plan.FeedFigures()) }
  }

  private var budgets: [(key: String, value: Budget)] { configuration.budgets.byKey.sorted { $0.key < $1.key } }

  var json: JSON {
    let feeds = feeds.map { name, feed -> (String, JSON) in
      (
        name,
        [
          "polls": JSON(feed.polls), "requests": JSON(feed.requests),
          "at": .array(feed.times.map { .string($0.iso8601) }),
        ]
      )
    }
    let budgets = budgets.map { key, budget -> (String, JSON) in
      (
        key,
        [
          "requests": JSON(plan.budgets[key] ?? 0), "rate": JSON(budget.rate?.description),
          "quota": JSON(budget.quota?.description),
        ]
      )
    }
    return ["feeds": .object(JSONObject(feeds)), "budgets": .object(JSONObject(budgets))]
  }

  var text: String {
    let feedRows = feeds.map { name, feed in
      [name, "\(feed.polls)", "\(feed.requests)", feed.first?.iso8601 ?? "-", feed.last?.iso8601 ?? "-"]
    }
    var lines = ["\(span.readable) from \(start.iso8601)", ""]
    lines += Table(rows: [["FEED", "POLLS", "REQUESTS", "FIRST", "LAST"]] + feedRows).lines()
    if !valueCounts.isEmpty {
      let counts = valueCounts.map { "\($0.feed) has \($0.count)" }.joined(separator: ", ")
      lines += ["", "Only the stored values of forEach.from are counted, each on its schedule: \(counts)."]
    }
    let calling = configuration.streams.filter { $0.steps.contains { $0.call != nil } }.map(\.name)
    if !calling.isEmpty { lines += ["", "Dependent calls are left out: those of \(calling.joined(separator: ", "))."] }
    guard !budgets.isEmpty else { return lines.joined(separator: "\n") }
    let budgetRows = budgets.map { key, budget in
      let requests = plan.budgets[key] ?? 0
      let allowed = budget.quota.map { Double($0.count) * max(span / $0.period, 1) }
      let use = allowed.map { "\(Int((Double(requests) / $0 * 100).rounded()))%" }
      return [key, "\(requests)", budget.rate?.description ?? "-", budget.quota?.description ?? "-", use ?? "-"]
    }
    lines += [""] + Table(rows: [["BUDGET", "REQUESTS", "RATE", "QUOTA", "QUOTA USED"]] + budgetRows).lines()
    return lines.joined(separator: "\n")
  }
}
