import Platform
import PluginTesting
import StandardPlugins
import TestSupport
import Testing

/// A plugin that comes with the program, and its folder.
struct ShippedPlugin: Sendable, CustomTestStringConvertible {
  let type: any SourcePlugin.Type
  let folder: String

  static let all = standardPlugins.map { type in
    let folders = (try? Files.list(projectRoot + "/Plugins")) ?? []
    let folder = "\(projectRoot)/Plugins/\(folders.first { $0.lowercased() == type.name } ?? type.name)"
    // Where a sink has the folder's README, the source has its own one level down.
    return ShippedPlugin(type: type, folder: Files.exists(folder + "/Source/README.md") ? folder + "/Source" : folder)
  }

  var cases: [PluginCase] { (try? PluginCase.all(in: folder + "/cases")) ?? [] }
  var testDescription: String { type.name }
}

@Test(arguments: ShippedPlugin.all.flatMap { plugin in plugin.cases.map { (plugin, $0) } })
func aPluginDoesWhatItsCaseSays(plugin: ShippedPlugin, pluginCase: PluginCase) throws {
  let cache = try TemporaryFolder()
  for failure in try pluginCase.failures(of: plugin.type, cacheFolder: cache.path) {
    Issue.record("\(pluginCase): \(failure)")
  }
  withExtendedLifetime(cache) {}
}

@Test(arguments: ShippedPlugin.all)
func everyPluginHasCases(plugin: ShippedPlugin) {
  #expect(!plugin.cases.isEmpty)
}

@Test(arguments: [
  (#"{"expect": {"items": [{"id": "2"}]}}"#, #"items[0].id: expected "2", found "1""#),
  (#"{"expect": {"items": []}}"#, "items: expected []"),
  (#"{"expect": {"items": [{"data": {"count": 2}}]}}"#, "items[0].data.count"),
  (#"{"expect": {"failure": {"type": "auth"}}}"#, "failure: expected"),
  (#"{"expect": {"refused": "no"}}"#, "refused: expected"),
  (#"{"replies": [{}], "expect": {"cursor": 1}}"#, "requests: expected"),
  (#"{"options": {"size": 1}, "expect": {"cursor": 1}}"#, "size: there is no such option"),
  (#"{"expect": {"itmes": []}}"#, "'itmes' is not one of"),
  (#"{}"#, "expects nothing"),
])
func aWrongCaseFails(script: String, complaint: String) throws {
  let folder = try TemporaryFolder()
  let timer = try #require(standardPlugins.first { $0.name == "timer" })
  let failures: [String]
  do { failures = try PluginCase(path: folder.write("case.json", script)).failures(of: timer) } catch {
    failures = ["\(error)"]
  }
  #expect(failures.joined().contains(complaint))
  withExtendedLifetime(folder) {}
}
