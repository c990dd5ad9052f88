import Platform
import PluginKit

extension Checksum {
  /// A hash or HMAC that a request cannot go without.
  func required(of bytes: some Sequence<UInt8>, key: Bytes? = nil) throws(FetchError) -> Bytes {
    guard let hash = self.bytes(of: bytes, key: key) else {
      throw FetchError(.auth, "signing in needs \("\(self)".uppercased()), which this system forbids")
    }
    return hash
  }
}
