/// A plugin as the configuration knows it: what it declares, and how to make one.
package struct PluginType: Sendable {
  package var name: String
  package var summary: String
  /// Found when they are first asked for. Reflecting on every plugin's would take a fifth of the program's start.
  package var options: [OptionDeclaration] {
    get { declareOptions() }
    set { declareOptions = { newValue } }
  }
  private var declareOptions: @Sendable () -> [OptionDeclaration]
  package var every: Duration
  package var budget: Budget?
  package var watch: String?
  package var cursorOptions: [String]
  package var runsPrograms: Bool
  package var readsStandardInput: Bool
  /// Whether it is the `program` of a `plugin.yaml`.
  package var isProgram = false
  /// Decodes and validates the options.
  package var make: @Sendable (OptionInput) throws(OptionError) -> any SourcePlugin

  package init<Plugin: SourcePlugin>(_ plugin: Plugin.Type) {
    name = Plugin.name
    summary = Plugin.summary
    declareOptions = { Plugin.Options.declarations }
    every = Plugin.every
    budget = Plugin.budget
    watch = Plugin.watch
    cursorOptions = Plugin.cursorOptions
    runsPrograms = Plugin.runsPrograms
    readsStandardInput = Plugin.readsStandardInput
    make = { input throws(OptionError) in Plugin(options: try Plugin.Options.decode(input)) }
  }
}

extension SourcePlugin {
  package func pages(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    publisher(in: context).eraseToAnyPublisher()
  }
}
