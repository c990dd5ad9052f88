import Glibc
import Platform

/// An IPv6 address, or an IPv4 one in its mapped form.
struct IPAddress: Equatable {
  private static let mappedPrefix = Bytes(repeating: 0, count: 10) + [0xFF, 0xFF]

  private let bytes: Bytes

  init?(_ text: String) {
    var bytes = Bytes(repeating: 0, count: 16)
    if inet_pton(AF_INET, text, &bytes) == 1 {
      self.bytes = Self.mappedPrefix + bytes[..<4]
    } else if inet_pton(AF_INET6, text, &bytes) == 1 {
      self.bytes = bytes
    } else {
      return nil
    }
  }

  init?(socketAddress address: UnsafeRawPointer) {
    switch Int32(address.loadUnaligned(as: sa_family_t.self)) {
    case AF_INET:
      bytes =
        Self.mappedPrefix + withUnsafeBytes(of: address.loadUnaligned(as: sockaddr_in.self).sin_addr) { Bytes($0) }
    case AF_INET6: bytes = withUnsafeBytes(of: address.loadUnaligned(as: sockaddr_in6.self).sin6_addr) { Bytes($0) }
    default: return nil
    }
  }

  private init(bytes: Bytes) { self.bytes = bytes }

  /// Whether it is anything but an address of the public internet.
  var isPrivate: Bool {
    if let wrapper = Self.ipv4Wrappers.first(where: { $0.network.contains(self) }) {
      return IPAddress(bytes: Self.mappedPrefix + bytes[wrapper.offset..<wrapper.offset + 4]).isPrivate
    }
    return Self.privateNetworks.contains { $0.contains(self) }
  }

  /// The addresses that share a prefix: `10.0.0.0/8`.
  struct Network {
    private let start: IPAddress
    private let bits: Int

    /// An address without a length is a network of one.
    init?(_ text: String) {
      let parts = text.split(separator: "/", maxSplits: 1)
      guard let address = parts.first, let start = IPAddress(String(address)) else { return nil }
      let width = address.contains(":") ? 128 : 32
      guard let length = parts.count == 2 ? Int(parts[1]) : width, (0...width).contains(length) else { return nil }
      self.start = start
      bits = 128 - width + length
    }

    func contains(_ address: IPAddress) -> Bool {
      let (whole, rest) = bits.quotientAndRemainder(dividingBy: 8)
      return address.bytes[..<whole] == start.bytes[..<whole]
        && (rest == 0 || (address.bytes[whole] ^ start.bytes[whole]) >> (8 - rest) == 0)
    }
  }

  private static let privateNetworks = [
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
    "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
    "::/96", "64:ff9b:1::/48", "fc00::/7", "fe80::/9", "ff00::/8",
  ].compactMap(Network.init)

  /// NAT64 and 6to4 addresses lead to the IPv4 address that they contain.
  private static let ipv4Wrappers = [("64:ff9b::/96", 12), ("2002::/16", 2)].compactMap { text, offset in
    Network(text).map { (network: $0, offset: offset) }
  }
}
