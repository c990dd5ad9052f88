import Glibc
import Hashing
import Platform
import PluginKit

/// The bytes of a file.
struct FileContent {
  let bytes: Bytes

  init(of path: String, limit: Int) throws(FetchError) {
    do {
      bytes = try Files.read(path, limit: limit)
    } catch {
      guard error.code == EFBIG else { throw FetchError(.plugin, error.description) }
      throw FetchError(.limit, "\(path) is larger than limits.bodySize (\(limit) bytes)")
    }
  }

  /// The size and a hash, by which the next poll tells whether the file has only grown.
  var cursor: JSON { ["size": JSON(bytes.count), "hash": .string(Digest(of: bytes).hex)] }

  /// Whether the file still starts with all that it held at that cursor.
  func continues(_ cursor: JSON) -> Bool {
    guard let size = cursor["size"].int else { return true }
    guard (0...bytes.count).contains(size) else { return false }
    return Digest(of: size == bytes.count ? bytes : Bytes(bytes[..<size])).hex == cursor["hash"].string
  }
}
