import CCrypto

/// The hashes that services ask for, from libcrypto.
///
/// Text is hashed as UTF-8. With a `key`, the result is an HMAC. It is nil where the system's policy forbids the
/// algorithm, as FIPS does MD5.
public enum Checksum: Sendable {
  case md5
  case sha1
  case sha256
  case sha512

  public func bytes(of bytes: some Sequence<UInt8>, key: [UInt8]? = nil) -> [UInt8]? {
    let message = Array(bytes)
    var hash = [UInt8](repeating: 0, count: Int(EVP_MAX_MD_SIZE))
    var count: UInt32 = 0
    let succeeded =
      if let key {
        HMAC(algorithm, key, Int32(clamping: key.count), message, message.count, &hash, &count) != nil
      } else {
        EVP_Digest(message, message.count, &hash, &count, algorithm, nil) == 1
      }
    return succeeded ? Array(hash[..<Int(count)]) : nil
  }

  public func bytes(of bytes: some Sequence<UInt8>, key: String) -> [UInt8]? {
    self.bytes(of: bytes, key: Array(key.utf8))
  }
  public func bytes(of text: String, key: [UInt8]? = nil) -> [UInt8]? { bytes(of: text.utf8, key: key) }
  public func bytes(of text: String, key: String) -> [UInt8]? { bytes(of: text.utf8, key: key) }

  /// In lower-case hexadecimal.
  public func hex(of bytes: some Sequence<UInt8>, key: [UInt8]? = nil) -> String? {
    self.bytes(of: bytes, key: key)?.hex
  }
  public func hex(of bytes: some Sequence<UInt8>, key: String) -> String? { self.bytes(of: bytes, key: key)?.hex }
  public func hex(of text: String, key: [UInt8]? = nil) -> String? { bytes(of: text, key: key)?.hex }
  public func hex(of text: String, key: String) -> String? { bytes(of: text, key: key)?.hex }

  /// In base64, with padding.
  public func base64(of bytes: some Sequence<UInt8>, key: [UInt8]? = nil) -> String? {
    self.bytes(of: bytes, key: key)?.base64
  }
  public func base64(of bytes: some Sequence<UInt8>, key: String) -> String? { self.bytes(of: bytes, key: key)?.base64 }
  public func base64(of text: String, key: [UInt8]? = nil) -> String? { bytes(of: text, key: key)?.base64 }
  public func base64(of text: String, key: String) -> String? { bytes(of: text, key: key)?.base64 }

  private var algorithm: OpaquePointer? {
    switch self {
    case .md5: EVP_md5()
    case .sha1: EVP_sha1()
    case .sha256: EVP_sha256()
    case .sha512: EVP_sha512()
    }
  }
}
