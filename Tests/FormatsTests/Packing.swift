import Platform

// These write the formats without compressing, which takes no library.

func gzipped(_ content: Bytes) -> Bytes {
  let header: Bytes = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 1]
  return header + little(2, content.count, ~content.count) + content + little(4, crc32(content), content.count)
}

func zipped(_ files: KeyValuePairs<String, Bytes>) -> Bytes {
  var entries = Bytes()
  var directory = Bytes()
  for (name, content) in files {
    let sizes = little(4, crc32(content), content.count, content.count) + little(2, name.utf8.count, 0)
    let description = little(2, 20, 0x800, 0, 0, 0x21) + sizes
    directory += [0x50, 0x4B, 1, 2, 20, 0] + description
    directory += little(2, 0, 0, 0) + little(4, 0, entries.count) + name.bytes
    entries += [0x50, 0x4B, 3, 4] + description + name.bytes + content
  }
  let end = little(2, 0, 0, files.count, files.count) + little(4, directory.count, entries.count) + little(2, 0)
  return entries + directory + [0x50, 0x4B, 5, 6] + end
}

func tarred(_ files: KeyValuePairs<String, Bytes>) -> Bytes {
  var tar = Bytes()
  for (name, content) in files {
    var header = Bytes(repeating: 0, count: 512)
    func put(_ text: String, at offset: Int) {
      header.replaceSubrange(offset..<offset + text.utf8.count, with: text.utf8)
    }
    put(name, at: 0)
    put("644", at: 100)
    put(String(content.count, radix: 8), at: 124)
    put("        0", at: 148)
    put("ustar\u{0}00", at: 257)
    put(String(header.reduce(0) { $0 + Int($1) }, radix: 8) + "\u{0}", at: 148)
    tar += header + content + Bytes(repeating: 0, count: -content.count & 511)
  }
  return tar + Bytes(repeating: 0, count: 1024)
}

/// Each number in `size` bytes, the lowest first.
private func little(_ size: Int, _ numbers: Int...) -> Bytes {
  numbers.flatMap { number in (0..<size).map { UInt8(truncatingIfNeeded: number >> ($0 * 8)) } }
}

private func crc32(_ bytes: Bytes) -> Int {
  var sum = UInt32.max
  for byte in bytes {
    sum ^= UInt32(byte)
    for _ in 0..<8 { sum = sum & 1 == 1 ? (sum >> 1) ^ 0xEDB8_8320 : sum >> 1 }
  }
  return Int(~sum)
}
