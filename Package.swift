// swift-tools-version: 6.2
import PackageDescription

/// A C library of the system, with the Debian package that holds it.
func library(_ name: String, pkgConfig: String? = nil, debian: String) -> Target {
  .systemLibrary(name: name, path: "Sources/C/\(name)", pkgConfig: pkgConfig, providers: [.apt([debian])])
}

func module(_ name: String, _ imports: [String] = []) -> Target {
  .target(name: name, dependencies: imports.map { .target(name: $0) })
}

func plugin(_ name: String, _ imports: [String] = []) -> Target {
  .target(
    name: "\(name)Plugin", dependencies: (["PluginKit"] + imports).map { .target(name: $0) },
    path: "Plugins/\(name)", exclude: ["README.md", "cases"])
}

func tests(_ name: String, _ imports: [String]) -> Target {
  .testTarget(name: "\(name)Tests", dependencies: imports.map { .target(name: $0) })
}

let libraries: [Target] = [
  library("CCrypto", debian: "libssl-dev"),
  library("CCurl", debian: "libcurl4-openssl-dev"),
  library("CLinux", debian: "libc6-dev"),
  library("CLZ4", debian: "liblz4-dev"),
  library("CMicroHTTPD", debian: "libmicrohttpd-dev"),
  library("COniguruma", debian: "libonig-dev"),
  library("CPostgres", pkgConfig: "libpq", debian: "libpq-dev"),
  library("CSQLite", debian: "libsqlite3-dev"),
  library("CXML", pkgConfig: "libxml-2.0", debian: "libxml2-dev"),
  library("CXXHash", debian: "libxxhash-dev"),
  library("CYAML", debian: "libyaml-dev"),
  .target(name: "CTimeZones", path: "Sources/C/CTimeZones", linkerSettings: [.linkedLibrary("cctz")]),
]

let plugins: [Target] = [
  plugin("Exec", ["Reading"]),
  plugin("File", ["Reading"]),
  plugin("HackerNews"),
  plugin("HTTP", ["Reading"]),
  plugin("Image"),
  plugin("Marvel"),
  plugin("NewsAPI"),
  plugin("OpenWeatherMap"),
  plugin("Pixabay"),
  plugin("RSS", ["Reading"]),
  plugin("Stdin", ["Reading"]),
  plugin("Timer"),
  plugin("TMDb"),
  plugin("Values", ["Reading"]),
]

// In the order of their imports: a module imports only what stands above it.
let modules: [Target] = [
  module("Platform", ["CLinux"]),
  module("Reactive", ["Platform"]),
  module("JSONValue"),
  module("Hashing", ["JSONValue", "CCrypto", "CXXHash"]),
  module("Cron", ["Reactive", "CTimeZones"]),
  module("Store", ["Platform", "CSQLite", "CLZ4"]),
  module("PostgresStore", ["Store", "CPostgres"]),
  module("Expressions", ["Platform", "JSONValue", "COniguruma"]),
  module("Formats", ["Platform", "JSONValue", "CXML"]),
  module("PluginKit", ["Reactive", "JSONValue", "Hashing", "Expressions"]),
  module("PluginTesting", ["PluginKit"]),
  module("Reading", ["PluginKit", "Formats"]),
  module("Records", ["PluginKit"]),
  module("Configuration", ["Records", "Formats", "Cron", "CYAML"]),
  module("Transport", ["PluginKit", "CCurl"]),
  module("Gate", ["PluginKit", "Store"]),
  module("Streams", ["Configuration", "Store"]),
  module("Engine", ["Streams", "Gate"]),
  module("Delivery", ["Configuration", "Store"]),
  module("WebSink", ["Delivery", "CMicroHTTPD"]),
  module("Commands", ["Engine", "Delivery", "WebSink", "Transport", "PostgresStore"]),
  module("StandardPlugins", plugins.map(\.name)),
  .executableTarget(name: "scheduler", dependencies: ["Commands", "StandardPlugins"]),
]

let testTargets: [Target] = [
  .target(name: "TestSupport", dependencies: ["Store"], path: "Tests/TestSupport"),
  tests("Platform", ["Platform", "TestSupport"]),
  tests("Reactive", ["Reactive", "TestSupport"]),
  tests("JSONValue", ["JSONValue", "Hashing", "TestSupport"]),
  tests("Cron", ["Cron", "TestSupport"]),
  tests("Store", ["Store", "PostgresStore", "TestSupport"]),
  tests("Expressions", ["Expressions", "TestSupport"]),
  tests("Formats", ["Formats", "TestSupport"]),
  tests("PluginKit", ["PluginKit", "TestSupport"]),
  tests("Plugins", ["StandardPlugins", "Configuration", "PluginTesting", "TestSupport"]),
  tests("Configuration", ["Configuration", "TestSupport"]),
  tests("Transport", ["Transport", "TestSupport"]),
  tests("Gate", ["Gate", "TestSupport"]),
  tests("Streams", ["Streams", "TestSupport"]),
  tests("Engine", ["Engine", "Delivery", "HTTPPlugin", "TimerPlugin", "ValuesPlugin", "TestSupport"]),
  tests("Delivery", ["Delivery", "TestSupport"]),
]

// It has no `main` but libFuzzer's, so only `make torture` asks for it.
let fuzzer: [Target] =
  Context.environment["SCHEDULER_FUZZ"] == nil
  ? []
  : [
    .executableTarget(
      name: "Fuzz", dependencies: ["Gate", "Delivery", "StandardPlugins", "Transport"], path: "Tests/Torture/Fuzz")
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
    .library(name: "PluginKit", targets: ["PluginKit"]),
    .library(name: "PluginTesting", targets: ["PluginTesting"]),
    .library(name: "SchedulerProgram", targets: ["Commands", "StandardPlugins"]),
  ],
  targets: withAllDependencies(libraries + modules + plugins + testTargets + fuzzer),
  cxxLanguageStandard: .cxx17
)
