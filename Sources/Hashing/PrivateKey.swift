import CCrypto

/// A private key that signs with SHA-256, from libcrypto. The key is never changed, so many threads may sign at once.
package final class PrivateKey: @unchecked Sendable {
  package enum Kind: Sendable {
    case rsa
    /// An elliptic-curve key on NIST P-256.
    case p256
    case other
  }

  package let kind: Kind
  private let key: OpaquePointer

  /// Nil unless the text holds an unencrypted private key.
  package init?(pem: String) {
    let text = Array(pem.utf8)
    let parsed = text.withUnsafeBytes { text -> OpaquePointer? in
      guard let source = BIO_new_mem_buf(text.baseAddress, Int32(clamping: text.count)) else { return nil }
      defer { BIO_free(source) }
      // Without this callback, libcrypto would ask for a pass phrase on the terminal.
      return PEM_read_bio_PrivateKey(source, nil, { _, _, _, _ in -1 }, nil)
    }
    defer { ERR_clear_error() }
    guard let parsed else { return nil }
    key = parsed
    kind = Self.kind(of: parsed)
  }

  deinit { EVP_PKEY_free(key) }

  /// The signature as a JWT carries it: PKCS #1 v1.5 for RSA, and `r` followed by `s` for P-256. Nil if libcrypto refuses.
  package func signature(of message: [UInt8]) -> [UInt8]? {
    guard let context = EVP_MD_CTX_new() else { return nil }
    defer { EVP_MD_CTX_free(context) }
    var count = Int(EVP_PKEY_get_size(key))
    var signature = [UInt8](repeating: 0, count: count)
    guard EVP_DigestSignInit(context, nil, EVP_sha256(), nil, key) == 1,
      EVP_DigestSign(context, &signature, &count, message, message.count) == 1
    else { return nil }
    signature.removeSubrange(count...)
    return kind == .p256 ? Self.numbers(inDER: signature) : signature
  }

  private static func kind(of key: OpaquePointer) -> Kind {
    if EVP_PKEY_is_a(key, "RSA") == 1 { return .rsa }
    var curve = [CChar](repeating: 0, count: 64)
    guard EVP_PKEY_get_group_name(key, &curve, 64, nil) == 1 else { return .other }
    return curve.starts(with: "prime256v1".utf8CString) ? .p256 : .other
  }

  /// The two numbers of an ECDSA signature, in 32 bytes each.
  private static func numbers(inDER der: [UInt8]) -> [UInt8]? {
    let parsed = der.withUnsafeBufferPointer { der -> OpaquePointer? in
      var start = der.baseAddress
      return d2i_ECDSA_SIG(nil, &start, der.count)
    }
    guard let parsed else { return nil }
    defer { ECDSA_SIG_free(parsed) }
    var bytes: [UInt8] = []
    for number in [ECDSA_SIG_get0_r(parsed), ECDSA_SIG_get0_s(parsed)] {
      var padded = [UInt8](repeating: 0, count: 32)
      guard BN_bn2binpad(number, &padded, 32) == 32 else { return nil }
      bytes += padded
    }
    return bytes
  }
}
