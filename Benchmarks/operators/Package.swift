// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "operators",
  dependencies: [.package(name: "scheduler", path: "../..")],
  targets: [.executableTarget(name: "operators", dependencies: [.product(name: "Reactive", package: "scheduler")])]
)
