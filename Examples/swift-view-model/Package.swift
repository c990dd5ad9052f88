// swift-tools-version: 6.2
import PackageDescription

// Any git URL of scheduler will do, if its last part is `scheduler` or `scheduler.git`: SwiftPM knows a package by that.
// By default it is the checkout that holds this example.
let checkout = Context.packageDirectory.split(separator: "/").dropLast(2).joined(separator: "/")
let url = Context.environment["SCHEDULER_URL"] ?? "file:///\(checkout)"

let package = Package(
  name: "search",
  dependencies: [.package(url: url, branch: "main")],
  targets: [
    .target(name: "Search", dependencies: [.product(name: "ReactiveFoundation", package: "scheduler")]),
    .testTarget(name: "SearchTests", dependencies: ["Search"]),
  ]
)
