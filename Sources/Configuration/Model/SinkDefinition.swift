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
  /// `paused: true`
  package var isPaused = false
  /// Its name before a rename.
  package var was: String?
  /// The name that its rows have in the state. After a rename it is an earlier one, which `Delivery` looks up.
  package var storedName: String
  /// Earlier names of the feeds and streams in `from`. The journal keeps their older records under these.
  package var formerSources: [String] = []

  package init(name: String, plugin: ConfiguredSink? = nil, from: [String]) {
    self.name = name
    self.plugin = plugin
    self.from = from
    storedName = name
  }

  /// Every name under which the journal may hold records for it.
  package var journalNames: [String] { from + formerSources.filter { !from.contains($0) } }
}
