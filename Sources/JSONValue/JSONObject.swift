/// A JSON mapping. It keeps the order in which its keys came, and compares them byte by byte.
public struct JSONObject: Sendable {
  public typealias Member = (key: String, value: JSON)

  /// A member as it is stored. An array of tuples would be copied and freed by the runtime's slow, general code.
  @usableFromInline package struct Pair: Sendable {
    @usableFromInline package let key: String
    @usableFromInline package var value: JSON

    @inlinable package init(_ key: String, _ value: consuming JSON) {
      self.key = key
      self.value = value
    }
  }

  /// How a member is found.
  @usableFromInline enum Layout: Sendable {
    /// By a search through `members`.
    case list
    /// By its place in `members`.
    case table([ByteKey: Int])
    /// In the text that it was read from. `members` stays empty until the mapping is first changed.
    case packed(PackedJSON, token: UInt16)
  }

  /// Up to this many members, a search from the start beats a table.
  private static let searchLimit = 32

  @usableFromInline var members: [Pair] = []
  @usableFromInline var layout = Layout.list

  public init() {}

  /// Where a key is repeated, it keeps its first place and takes its last value.
  public init(_ members: some Sequence<(String, JSON)>) {
    self.members.reserveCapacity(members.underestimatedCount)
    for (key, value) in members { self[key] = value }
  }

  /// Takes members whose keys the caller knows to differ.
  package init(distinct members: consuming [Pair]) {
    self.members = members
    if self.members.count > Self.searchLimit { chooseLayout() }
  }

  package init(distinct members: [Member]) { self.init(distinct: members.map { Pair($0.key, $0.value) }) }

  init(packed: PackedJSON, token: UInt16) { layout = .packed(packed, token: token) }

  public var keys: [String] { allMembers.map(\.key) }
  public var values: [JSON] { allMembers.map(\.value) }

  public subscript(key: String) -> JSON? {
    get {
      guard case .packed(let packed, let token) = layout else { return place(of: key).map { members[$0].value } }
      return packed.withCursor(at: token) { $0.member(named: key).map { packed.value(at: $0.value) } }
    }
    set {
      unpack()
      switch (place(of: key), newValue) {
      case (let place?, let value?): members[place].value = value
      case (nil, let value?): append(key, value)
      case (let place?, nil):
        members.remove(at: place)
        chooseLayout()
      case (nil, nil): break
      }
    }
  }

  /// The value at a place, to change without a search or a copy.
  @inlinable package subscript(valueAt place: Int) -> JSON {
    get { isPacked ? packedValue(at: place) : members[place].value }
    _modify {
      if isPacked { unpack() }
      yield &members[place].value
    }
  }

  /// Where the members are kept. It differs after a change that had to copy them.
  package var storageAddress: Int {
    withPacked { Int(bitPattern: $0.json.baseAddress) }
      ?? members.withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) }
  }

  package func place(of key: String) -> Int? {
    switch layout {
    case .table(let places): places[ByteKey(key)]
    case .packed(let packed, let token): packed.withCursor(at: token) { $0.member(named: key)?.place }
    case .list:
      members.withUnsafeBufferPointer { members in
        for place in members.indices where members[place].key.isSameInstance(as: key) { return place }
        for place in members.indices where members[place].key.hasSameBytes(as: key) { return place }
        return nil
      }
    }
  }

  public mutating func reserveCapacity(_ count: Int) {
    unpack()
    members.reserveCapacity(count)
  }

  public func mapValues<Failure>(_ transform: (JSON) throws(Failure) -> JSON) throws(Failure) -> JSONObject {
    var copy = self
    copy.unpack()
    for place in copy.members.indices { copy.members[place].value = try transform(copy.members[place].value) }
    return copy
  }

  private mutating func append(_ key: String, _ value: JSON) {
    members.append(Pair(key, value))
    // Taken out of the layout first, or the table would be copied for every new key.
    guard case .table(var places) = exchange(&layout, with: .list) else { return chooseLayout() }
    places[ByteKey(key)] = members.count - 1
    layout = .table(places)
  }

  private mutating func chooseLayout() {
    layout = .list
    guard members.count > Self.searchLimit else { return }
    let places = members.indices.lazy.map { [members] in (ByteKey(members[$0].key), $0) }
    layout = .table(Dictionary(places) { first, _ in first })
  }
}

// MARK: - Packed mappings

extension JSONObject {
  @inlinable var isPacked: Bool { if case .packed = layout { true } else { false } }

  /// Reads a packed mapping without building its values. Nil if the mapping is not packed.
  @inlinable package func withPacked<Result>(_ body: (PackedJSON.Cursor) -> Result) -> Result? {
    guard case .packed(let packed, let token) = layout else { return nil }
    return packed.withCursor(at: token, body)
  }

  var allMembers: [Pair] {
    guard case .packed(let packed, let token) = layout else { return members }
    return packed.withCursor(at: token) { mapping in
      var key = mapping.first
      return (0..<mapping.count).map { _ in
        defer { key = key.next.next }
        return Pair(String(decoding: key.plainText, as: UTF8.self), packed.value(at: key.next))
      }
    }
  }

  @usableFromInline func packedValue(at place: Int) -> JSON {
    guard case .packed(let packed, let token) = layout else { return members[place].value }
    return packed.withCursor(at: token) { packed.value(at: $0.key(at: place).next) }
  }

  @usableFromInline func packedMember(at place: Int) -> Member {
    let key = withPacked { String(decoding: $0.key(at: place).plainText, as: UTF8.self) }
    return (key ?? members[place].key, packedValue(at: place))
  }

  @usableFromInline mutating func unpack() {
    guard isPacked else { return }
    members = allMembers
    chooseLayout()
  }
}

extension JSONObject: RandomAccessCollection {
  @inlinable public var startIndex: Int { 0 }
  @inlinable public var endIndex: Int { withPacked { $0.count } ?? members.count }
  @inlinable public subscript(place: Int) -> Member {
    isPacked ? packedMember(at: place) : (members[place].key, members[place].value)
  }
}

extension JSONObject: Equatable {
  public static func == (left: JSONObject, right: JSONObject) -> Bool {
    guard left.count == right.count else { return false }
    let hasSameText = left.withPacked { left in right.withPacked { left.json.hasSameBytes(as: $0.json) } == true }
    return hasSameText == true || left.allMembers.allSatisfy { right[$0.key] == $0.value }
  }
}

extension JSONObject: ExpressibleByDictionaryLiteral {
  public init(dictionaryLiteral members: (String, JSON)...) { self.init(members) }
}
