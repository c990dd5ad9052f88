import Hashing
import PluginKit

/// An entry of `sinks`.
package struct SinkDefinition: Sendable {
  package var name: String
  /// Its kind and options. Without them nothing is written, but the engine still journals the names in `from`.
  package var plugin: ConfiguredSink?
  /// The names that it reads, with globs and the default worked out.
  package var from: [String]
  /// A hash of its kind and options. A reload keeps a sink open if this is the same, even if `from` is not.
  package var fingerprint = Digest(of: "")

  package init(name: String, plugin: ConfiguredSink? = nil, from: [String]) {
    self.name = name
    self.plugin = plugin
    self.from = from
  }
}
