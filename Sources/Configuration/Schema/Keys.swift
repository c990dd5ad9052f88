import PluginKit

/// The keys at the top of `plugins.yaml`.
enum TopKey {
  static let feeds = Key("feeds", .named(.pluginUse(FeedKey.all)), "What is polled, by name.")
  static let streams = Key("streams", .named(.section(StreamKey.all)), "Feeds, joined and passed through steps.")
  static let sinks = Key("sinks", .named(.sink), "Where records go. With none, to standard output.")
  static let inputs = Key("inputs", .named(.any), "Values that other tools set while it runs, with their first values.")
  static let plugins = Key("plugins", .optionsByPlugin, "Options shared by every use of a plugin.")
  static let budgets = Key(
    "budgets", .named(.section(BudgetKey.all)), "Limits on requests, by plugin, host or *.domain.")
  static let defaults = Key("defaults", .section(FeedKey.all), "Feed keys for every feed.")
  static let state = Key("state", .section(StateKey.all), "Where the memory and the journal are kept.")
  static let limits = Key("limits", .section(LimitKey.all), "Bounds on connections and replies.")
  static let include = Key("include", .texts, "Files, or globs of files, that are merged into this one.")
  /// JSON has no comments in which to name a schema.
  static let schema = Key("$schema", .text, "The schema that an editor checks this file with. It is ignored.")

  static let all = [feeds, streams, sinks, inputs, plugins, budgets, defaults, state, limits, include, schema]
}

/// The keys that a feed and a dependent call share.
enum UseKey {
  static let plugin = Key("plugin", .text, "The source. `scheduler plugins` lists them.")
  static let with = Key("with", .any, "The plugin's options.")
  static let timeout = Key("timeout", .duration, "For one request, from connecting to the last byte. 30s by default.")
  static let retry = Key("retry", .section([attempts, backoff]), "How a failed request is tried again.")
  static let attempts = Key("attempts", .count(1...100), "Tries in all for one request. 3 by default.")
  static let backoff = Key("backoff", .duration, "The first wait, which doubles. 1s by default.")
  static let replaceError = Key("replaceError", .named(.any), "Record fields to emit as a placeholder on a failure.")

  static let all = [plugin, with, timeout, retry, replaceError]
}

enum FeedKey {
  static let every = Key(
    "every", .anyOf([.duration, .value(.choice(["continuous", "never"]))]),
    "The time between starts of polls, `continuous` or `never`. By default, the plugin's.")
  static let cron = Key("cron", .text, "Five fields as in Vixie cron, or @daily and its kin.")
  static let timeZone = Key("timeZone", .text, "The zone of `cron`, such as Europe/Madrid. By default, the machine's.")
  static let jitter = Key("jitter", .duration, "A random delay of up to this long before each poll.")
  static let forEach = Key(
    "forEach", .anyOf([.section([file, from]), .list(.any)]),
    "One feed for each value, which `with` reads as {{ $each }}.")
  static let file = Key("file", .value(.path), "A value a line, or OPML.")
  static let from = Key("from", .text, "A feed or stream, each of whose records is a value.")
  static let filter = Key("filter", .expression, "An item that fails it is treated as absent.")
  static let emit = Key(
    "emit", .value(.list(.choice(Change.allCases.map(\.rawValue) + ["snapshot"]))),
    "The changes that become records, or `snapshot`. By default, added and changed.")
  static let watch = Key("watch", .expression, "A record has changed when this value has.")
  static let firstRun = Key(
    "firstRun", .value(.choice(["emit", "skip"])), "`skip` remembers the first complete poll without emitting it.")
  static let remember = Key("remember", .duration, "How long an id is kept after it was last seen. 90d by default.")
  static let previous = Key("previous", .flag, "Add the record as it was before.")
  static let raw = Key("raw", .flag, "Add the item as the service sent it.")
  static let expect = Key("expect", .section([success, record]), "When `health` hears of this feed.")
  static let success = Key("success", .duration, "The longest time without a successful poll.")
  static let record = Key("record", .duration, "The longest time without a record.")
  static let optional = Key("optional", .flag, "Skip this feed when a variable that it needs is unset.")
  static let diff = Key("diff", .flag, "Add to each changed record what has changed.")
  static let paused = Key("paused", .flag, "Do not poll this feed, but keep its state.")
  static let was = Key("was", .text, "Its former name, whose state it takes over.")

  static let all =
    UseKey.all + [
      every, cron, timeZone, jitter, forEach, filter, emit, watch, firstRun, remember, previous, raw, expect, optional,
      diff, paused, was,
    ]
}

enum BudgetKey {
  static let rate = Key("rate", .text, "Requests wait for it, such as 10/s.")
  static let quota = Key("quota", .text, "Polls are spaced out to make it last, such as 100/day.")
  static let connections = Key("connections", .count(), "The most requests under way at once. 8 a host by default.")

  static let all = [rate, quota, connections]
}

enum StateKey {
  static let path = Key("path", .text, "A folder, or `none` to keep nothing. .scheduler by default.")
  static let url = Key("url", .text, "A postgresql:// URL, to share the work between machines.")
  static let keep = Key("keep", .duration, "How long records stay for socket clients. 7d by default.")
  static let maxSize = Key("maxSize", .size, "The most that the journal may hold. 1GB by default.")

  static let all = [path, url, keep, maxSize]
}

enum LimitKey {
  static let connections = Key("connections", .count(), "The most requests under way at once. 256 by default.")
  static let bodySize = Key("bodySize", .size, "The largest reply, after decompression. 32MB by default.")
  static let depth = Key("depth", .count(1...2000), "The deepest nesting in a reply. 256 by default.")
  static let allowPrivate = Key(
    "allowPrivate", .anyOf([.flag, .texts]), "Hosts that a fetched URL may reach at a private address, or true for all."
  )

  static let all = [connections, bodySize, depth, allowPrivate]
}
