// swift-tools-version: 6.2
import PackageDescription

/// A C library of the system, with the Debian package that holds it.
func library(_ name: String, pkgConfig: String? = nil, debian: String) -> Target {
  .systemLibrary(name: name, path: "Sources/C/\(name)", pkgConfig: pkgConfig, providers: [.apt([debian])])
}

func module(_ name: String, _ imports: [String] = []) -> Target {
  .target(name: name, dependencies: imports.map { .target(name: $0) })
}

func plugin(_ name: String, _ imports: [String] = [], hasCases: Bool = true, excluding more: [String] = []) -> Target {
  .target(
    name: "\(name)Plugin", dependencies: (["PluginKit"] + imports).map { .target(name: $0) },
    path: "Plugins/\(name)", exclude: (hasCases ? ["README.md", "cases"] : ["README.md"]) + more)
}

/// Where a sink and a source of one name each need a page, the source's files are in `Source`.
let sourceFiles = ["Source/README.md", "Source/cases"]

func tests(_ name: String, _ imports: [String]) -> Target {
  .testTarget(name: "\(name)Tests", dependencies: imports.map { .target(name: $0) })
}

let libraries: [Target] = [
  library("CArchive", debian: "libarchive-dev"),
  library("CCrypto", debian: "libssl-dev"),
  library("CCurl", debian: "libcurl4-openssl-dev"),
  library("CLinux", debian: "libc6-dev"),
  library("CMalloc", debian: "libc6-dev"),
  library("CLZ4", debian: "liblz4-dev"),
  library("CMicroHTTPD", debian: "libmicrohttpd-dev"),
  library("CModest", debian: "libmodest-dev"),
  library("CMosquitto", debian: "libmosquitto-dev"),
  library("COniguruma", debian: "libonig-dev"),
  library("CPostgres", pkgConfig: "libpq", debian: "libpq-dev"),
  library("CSQLite", debian: "libsqlite3-dev"),
  library("CWslay", debian: "libwslay-dev"),
  library("CXML", pkgConfig: "libxml-2.0", debian: "libxml2-dev"),
  library("CXXHash", debian: "libxxhash-dev"),
  library("CYAML", debian: "libyaml-dev"),
  library("CZlib", debian: "zlib1g-dev"),
  .target(name: "CTimeZones", path: "Sources/C/CTimeZones", linkerSettings: [.linkedLibrary("cctz")]),
  .target(name: "CWebPage", path: "Sources/C/CWebPage", exclude: ["page"]),
]

let plugins: [Target] = [
  plugin("Atom", hasCases: false),
  plugin("Chat", ["WebhookPlugin"], hasCases: false),
  plugin("Email", ["Transport"], hasCases: false),
  plugin("Exec", ["Reading"]),
  plugin("File", ["Reading", "Printing"]),
  plugin("HackerNews"),
  plugin("HTML", ["HTTPPlugin", "HTML"]),
  plugin("HTTP", ["Reading", "Auth"]),
  plugin("Image"),
  plugin("Marvel"),
  plugin("MQTT", ["Reading", "CMosquitto"], hasCases: false, excluding: sourceFiles),
  plugin("NewsAPI"),
  plugin("OpenWeatherMap"),
  plugin("Pixabay"),
  plugin("RSS", ["Reading", "Auth"]),
  plugin("Singer", ["Programs"]),
  plugin("SQL", ["PostgresStore"], hasCases: false),
  plugin("SSE", ["Reading", "Auth"]),
  plugin("Stdin", ["Reading"]),
  plugin("Stdout", ["Printing"], hasCases: false),
  plugin("Timer"),
  plugin("TMDb"),
  plugin("Values", ["Reading"]),
  plugin("Webhook", ["Reading", "Auth", "HTTPServer"], hasCases: false, excluding: sourceFiles),
  plugin("WebSocket", ["Reading", "Auth", "CWslay"]),
]

// In the order of their imports: a module imports only what stands above it.
let modules: [Target] = [
  module("Platform", ["CLinux"]),
  module("Reactive", ["Platform"]),
  module("ReactiveFoundation", ["Reactive"]),
  module("JSONValue"),
  module("Hashing", ["Platform", "JSONValue", "CCrypto", "CXXHash"]),
  module("Cron", ["Reactive", "CTimeZones"]),
  module("Store", ["Platform", "CSQLite", "CLZ4", "CXXHash"]),
  module("PostgresStore", ["Store", "CPostgres"]),
  module("YAML", ["Platform", "JSONValue", "CYAML"]),
  module("HTML", ["Platform", "CModest"]),
  module("Expressions", ["Hashing", "HTML", "COniguruma"]),
  module("Formats", ["YAML", "CArchive", "CXML", "CZlib"]),
  module("PluginKit", ["Reactive", "JSONValue", "Hashing", "Expressions", "CTimeZones"]),
  module("Reading", ["PluginKit", "Formats"]),
  module("Auth", ["PluginKit"]),
  module("Programs", ["Reading"]),
  module("PluginTesting", ["Auth"]),
  module("Records", ["PluginKit"]),
  module("Printing", ["Records", "Formats"]),
  module("Steps", ["Records", "Store", "Cron"]),
  module("Control", ["Records"]),
  module("Configuration", ["Steps", "Auth", "Programs", "Cron"]),
  module("Transport", ["PluginKit", "CCurl"]),
  module("HTTPServer", ["PluginKit", "CMicroHTTPD"]),
  module("Gate", ["Auth", "Store"]),
  module("Streams", ["Configuration", "Store"]),
  module("Engine", ["Streams", "Gate", "Control", "CMalloc"]),
  module("Delivery", ["Configuration", "Store", "Control"]),
  module("SocketSink", ["Delivery"]),
  module("WebSink", ["Delivery", "HTTPServer", "AtomPlugin", "CWebPage"]),
  module("StandardPlugins", plugins.map(\.name) + ["SocketSink", "WebSink"]),
  module("Commands", ["Engine", "StandardPlugins", "Transport", "PostgresStore"]),
  module("SchedulerKit", ["Commands"]),
  .executableTarget(name: "scheduler", dependencies: ["Commands", "StandardPlugins"]),
]

let testTargets: [Target] = [
  .target(name: "TestSupport", dependencies: ["Store"], path: "Tests/TestSupport"),
  .executableTarget(
    name: "simulation", dependencies: ["Engine", "StandardPlugins", "TestSupport"], path: "Tests/Simulation"),
  tests("Platform", ["Platform", "TestSupport"]),
  tests("Reactive", ["Reactive", "TestSupport"]),
  tests("ReactiveFoundation", ["ReactiveFoundation", "TestSupport"]),
  tests("JSONValue", ["JSONValue", "Hashing", "TestSupport"]),
  tests("Cron", ["Cron", "TestSupport"]),
  tests("Store", ["Store", "PostgresStore", "TestSupport"]),
  tests("Expressions", ["Expressions", "TestSupport"]),
  tests("Formats", ["Reading", "TestSupport"]),
  tests("PluginKit", ["PluginKit", "TestSupport"]),
  tests("Plugins", ["StandardPlugins", "Configuration", "PluginTesting", "TestSupport"]),
  tests("Configuration", ["StandardPlugins", "TestSupport"]),
  tests("Transport", ["Transport", "TestSupport"]),
  tests("Gate", ["Gate", "TestSupport"]),
  tests("Streams", ["Streams", "StandardPlugins", "TestSupport"]),
  tests("Engine", ["Engine", "StandardPlugins", "TestSupport"]),
  tests("Delivery", ["StandardPlugins", "TestSupport"]),
  tests("SchedulerKit", ["SchedulerKit", "TestSupport"]),
]

// It has no `main` but libFuzzer's, so only `make torture` asks for it.
let fuzzer: [Target] =
  Context.environment["SCHEDULER_FUZZ"] == nil
  ? []
  : [
    .executableTarget(
      name: "Fuzz", dependencies: ["Gate", "StandardPlugins", "Transport", "TestSupport"], path: "Tests/Torture/Fuzz")
  ]

/// Makes each target depend directly on all that it reaches.
///
/// A release build recompiles a module only when a direct dependency's interface changes. With a struct that has
/// grown further down, the module would keep the old size, and the program would corrupt its heap.
func withAllDependencies(_ targets: [Target]) -> [Target] {
  func reached(from target: Target) -> [String] {
    target.dependencies.flatMap { dependency -> [String] in
      switch dependency {
      case .targetItem(let name, _), .byNameItem(let name, _):
        [name] + targets.filter { $0.name == name }.flatMap(reached)
      default: fatalError("\(target.name) depends on something outside this package")
      }
    }
  }
  for (target, names) in zip(targets, targets.map(reached)) {
    target.dependencies = Set(names).sorted().map { .target(name: $0) }
  }
  return targets
}

let package = Package(
  name: "scheduler",
  products: [
    .executable(name: "scheduler", targets: ["scheduler"]),
    .library(name: "Reactive", targets: ["Reactive"]),
    .library(name: "ReactiveFoundation", targets: ["ReactiveFoundation"]),
    .library(name: "PluginKit", targets: ["PluginKit"]),
    .library(name: "PluginTesting", targets: ["PluginTesting"]),
    .library(name: "SchedulerProgram", targets: ["Commands", "StandardPlugins"]),
    .library(name: "SchedulerKit", targets: ["SchedulerKit"]),
  ],
  targets: withAllDependencies(libraries + modules + plugins + testTargets + fuzzer),
  cLanguageStandard: .gnu2x,
  cxxLanguageStandard: .cxx17
)
