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
  for plugin in all.dropFirst(builtIn.count) {
    let folder = try #require(folders.first { $0.looseName == plugin.name.looseName })
    try expectOptions(PluginReference.markdown(for: plugin), inReadmeOf: "\(projectRoot)/Plugins/\(folder)")
  }
}

/// Several sinks may share a README, in which each table's mark has the sink's name.
@Test func theReadmeOfASinkListsItsOptionsToo() throws {
  for folder in try Files.list(projectRoot + "/Plugins") {
    let path = "\(projectRoot)/Plugins/\(folder)"
    let readme = try Files.read(path + "/README.md").text
    let isSources = ShippedPlugin.all.contains { $0.folder == path } || Files.exists(path + "/plugin.yaml")
    var tables = isSources ? 1 : 0
    for sink in standardSinks {
      let isOwnFolder = !isSources && folder.lowercased() == sink.name
      let mark = isOwnFolder ? "options" : "options \(sink.name)"
      guard isOwnFolder || readme.contains("<!-- \(mark) -->") else { continue }
      try expectOptions(PluginReference.table(of: sink.options), inReadmeOf: path, mark: mark)
      tables += 1
    }
    #expect(tables > 0, "Plugins/\(folder) belongs to no source or sink")
  }
}

@Test func thePageOnSigningInListsTheKindsOfAuth() throws {
  var kinds: [OptionDeclaration] = []
  if case .mapping(let declared) = AuthOption.optionType.shape { kinds = declared }
  try expectOptions(PluginReference.table(of: kinds), inReadmeOf: projectRoot + "/docs", named: "signing-in.md")
}

/// With `UPDATE_DOCS=1` in the environment, this rewrites the table instead.
private func expectOptions(
  _ table: String, inReadmeOf folder: String, named name: String = "README.md", mark: String = "options"
) throws {
  let path = folder + "/" + name
  let readme = try Files.read(path).text
  let start = try #require(readme.firstRange(of: "<!-- \(mark) -->\n")).upperBound
  let end = try #require(readme[start...].firstRange(of: "<!-- /options -->")).lowerBound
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
