import Glibc
import Platform

/// A folder that is removed, with all in it, when the test lets go of it.
package final class TemporaryFolder: Sendable {
  package let path: String

  package init() throws {
    path =
      (getenv("TMPDIR").map { String(cString: $0) } ?? "/tmp")
      + "/scheduler-test-\(String(UInt64.random(in: 0 ... .max), radix: 36))"
    try Files.makeFolder(path, mode: 0o700)
  }

  deinit { Files.removeTree(path) }

  /// The path of a file in the folder.
  package subscript(name: String) -> String { Path.join(path, name) }

  @discardableResult
  package func write(_ name: String, _ text: String) throws -> String { try write(name, bytes: Array(text.utf8)) }

  @discardableResult
  package func write(_ name: String, bytes: Bytes) throws -> String {
    try Files.makeFolder(Path.folder(of: self[name]))
    try Files.replace(self[name], with: bytes)
    return self[name]
  }

  package func read(_ name: String) throws -> String { try Files.read(self[name]).text }
}

/// The top of the checkout, for tests that read samples, examples or docs.
package let projectRoot = Path.folder(of: Path.folder(of: Path.folder(of: #filePath)))
