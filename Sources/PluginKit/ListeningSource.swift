/// A source that listens on this machine.
///
/// `check` refuses two feeds with the same address and path. In a cluster, the feeds of one address run on one node.
package protocol ListeningSource: SourcePlugin {
  /// `HOST:PORT`.
  var address: String { get }
  func path(ofFeed name: String) -> String
}
