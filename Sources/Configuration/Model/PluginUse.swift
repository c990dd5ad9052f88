import Expressions
import Hashing
import Programs

/// A plugin with its options: the source of a feed or of a dependent call.
package struct PluginUse: Sendable {
  /// The name that the user wrote, which records and budgets carry.
  package var name: String
  /// The Swift plugin that does the work. For a `plugin.yaml`, the one that it is built on, or that runs its program.
  package var plugin: PluginType
  /// A mapping of `plugin`'s options, with those under `plugins` merged in.
  package var with: Setting
  /// For a `plugin.yaml`: the user's options with their defaults, which `with` reads as `$options`.
  package var declaredOptions: Setting?
  /// How the `plugin.yaml` declares those options.
  var declaredTypes: [OptionDeclaration] = []
  /// The folder of the file that holds `with`.
  package var folder = "."
  package var timeout: Duration = .seconds(30)
  package var retry = RetryPolicy()
  /// The fields of the placeholder for a failure.
  package var replaceError: [(path: FieldPath, value: JSON)]?
  /// The feed's own, else the plugin's. Nil watches the record's content.
  package var watch: Expression?
  /// A hash of the plugin's name and options, after `${…}`. If it changes, the validators are dropped.
  package var fingerprint = Digest(of: "")
  /// A hash of the plugin's name and its `cursorOptions`; for a `plugin.yaml`, also of the declared options that are
  /// no secrets. If it changes, the cursor is dropped.
  package var cursorFingerprint = Digest(of: "")

  package init(name: String, plugin: PluginType, with: Setting) {
    self.name = name
    self.plugin = plugin
    self.with = with
  }

  /// The options for one poll.
  /// - Parameter scope: `now`, and those of `$each`, `$cursor` and `$lastSuccess` that have a value.
  package func input(record: JSON = .null, scope: Scope) throws(OptionError) -> OptionInput {
    var input = OptionInput(with, record: record, scope: scope, folder: folder)
    if let declaredOptions {
      input.scope.variables["options"] = declaredTypes.withDurationsInSeconds(try input.with(declaredOptions).json())
    }
    if input.scope.variables["cursor"]?.isNull ?? true, let initial = with["cursor"]?["initial"] {
      input.scope.variables["cursor"] = try input.with(initial).json()
    }
    return input
  }
}
