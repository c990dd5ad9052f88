import CZlib
import Platform

/// Decompresses gzip with zlib. libarchive would not check the checksum, and so would take a damaged file for a good one.
enum Gzip {
  /// The content of all members of the file. Returns nil as soon as it is larger than `limit`.
  static func content(of bytes: Bytes, limit: Int) throws(FormatError) -> Bytes? {
    // zlib keeps the stream's address, so it cannot be a variable.
    let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
    stream.initialize(to: z_stream())
    defer { stream.deallocate() }
    guard zlib_begin_gzip(stream) == Z_OK else { throw FormatError("there is no memory for unpacking", isLimit: true) }
    defer { inflateEnd(stream) }
    var content = Bytes()
    var chunk = Bytes(repeating: 0, count: 1 << 16)
    var rest = bytes[...]
    while true {
      let step = inflate(stream, from: rest.prefix(1 << 20), into: &chunk)
      guard step.written <= limit - content.count else { return nil }
      content += chunk[..<step.written]
      rest = rest.dropFirst(step.read)
      if step.status == Z_OK { continue }
      guard step.status == Z_STREAM_END else {
        let reason = stream.pointee.msg.map { "damaged (\(String(cString: $0)))" } ?? "cut off"
        throw FormatError("the gzip file is \(reason)")
      }
      // As `gunzip` does, this goes on with another member and ignores any other bytes, such as padding.
      // A lone first byte of the mark is a member that was cut off.
      guard rest.starts(with: [0x1F, 0x8B]) || rest == [0x1F] else { return content }
      inflateReset(stream)
    }
  }

  private static func inflate(_ stream: z_streamp, from input: ArraySlice<UInt8>, into output: inout Bytes)
    -> (status: Int32, read: Int, written: Int)
  {
    input.withUnsafeBufferPointer { input in
      output.withUnsafeMutableBufferPointer { output in
        stream.pointee.next_in = input.baseAddress
        stream.pointee.avail_in = UInt32(input.count)
        stream.pointee.next_out = output.baseAddress
        stream.pointee.avail_out = UInt32(output.count)
        let status = CZlib.inflate(stream, Z_NO_FLUSH)
        return (status, input.count - Int(stream.pointee.avail_in), output.count - Int(stream.pointee.avail_out))
      }
    }
  }
}
