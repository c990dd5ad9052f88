import Auth
import Configuration
import Glibc
import Platform
import PluginKit
import StandardPlugins
import TestSupport
import Testing

@Test(arguments: ShippedPlugin.all)
func aReadmeListsTheDeclaredOptions(plugin: ShippedPlugin) throws {
  try expectOptions(PluginReference.markdown(for: PluginType(plugin.type)), inReadmeOf: plugin.folder)
}

@Test func theReadmeOfAPluginFileListsItsOptionsToo() throws {
  let builtIn = standardPlugins.map { PluginType($0) }
  let all = try ConfigurationLoader(plugins: builtIn, environment: [:]).plugins(besides: projectRoot + "/plugins.yaml")
  let folders = try Files.list(projectRoot + "/Plugins")
  #expect(all.count + sinksWithOwnFolder.count == folders.count)
  for plugin in all.dropFirst(builtIn.count) {
    let folder = try #require(folders.first { $0.looseName == plugin.name.looseName })
    try expectOptions(PluginReference.markdown(for: plugin), inReadmeOf: "\(projectRoot)/Plugins/\(folder)")
  }
}

/// The sinks that have a folder in `Plugins` to themselves, with that folder.
private let sinksWithOwnFolder = standardSinks.compactMap { sink -> (sink: SinkType, folder: String)? in
  let folder = (try? Files.list(projectRoot + "/Plugins"))?.first { $0.lowercased() == sink.name }
  return standardPlugins.contains { $0.name == sink.name } ? nil : folder.map { (sink, $0) }
}

@Test func theReadmeOfASinkListsItsOptionsToo() throws {
  for (sink, folder) in sinksWithOwnFolder {
    try expectOptions(PluginReference.table(of: sink.options), inReadmeOf: "\(projectRoot)/Plugins/\(folder)")
  }
}

@Test func thePageOnSigningInListsTheKindsOfAuth() throws {
  var kinds: [OptionDeclaration] = []
  if case .mapping(let declared) = AuthOption.optionType.shape { kinds = declared }
  try expectOptions(PluginReference.table(of: kinds), inReadmeOf: projectRoot + "/docs", named: "signing-in.md")
}

/// With `UPDATE_DOCS=1` in the environment, this rewrites the table instead.
private func expectOptions(_ table: String, inReadmeOf folder: String, named name: String = "README.md") throws {
  let path = folder + "/" + name
  let readme = try Files.read(path).text
  let start = try #require(readme.firstRange(of: "<!-- options -->\n")).upperBound
  let end = try #require(readme.firstRange(of: "<!-- /options -->")).lowerBound
  if getenv("UPDATE_DOCS") != nil {
    try Files.replace(path, with: Bytes((readme[..<start] + table + readme[end...]).utf8))
  } else {
    #expect(readme[start..<end] == table, "run the tests with UPDATE_DOCS=1")
  }
}

@Test func theListOfPluginsLinksEveryReadme() throws {
  let page = try ["plugins", "sinks"].map { try Files.read("\(projectRoot)/docs/\($0).md").text }.joined()
  #expect(try Files.list(projectRoot + "/Plugins").filter { !page.contains("(../Plugins/\($0)/README.md)") } == [])
}
