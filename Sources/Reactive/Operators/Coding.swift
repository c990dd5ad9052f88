/// A decoder of whole documents. `ReactiveFoundation` conforms those of JSON and property lists.
public protocol TopLevelDecoder {
  associatedtype Input

  func decode<Value: Decodable>(_ type: Value.Type, from input: Input) throws -> Value
}

/// An encoder of whole documents. `ReactiveFoundation` conforms those of JSON and property lists.
public protocol TopLevelEncoder {
  associatedtype Output

  func encode<Value: Encodable>(_ value: Value) throws -> Output
}

extension Publisher where Output: Encodable {
  /// Encodes each value, and fails at the first that does not encode.
  public func encode<Encoder: TopLevelEncoder>(encoder: Encoder) -> AnyPublisher<Encoder.Output, any Error> {
    tryTransform { try encoder.encode($0) }
  }
}

extension Publisher {
  /// Decodes each value, and fails at the first that does not decode.
  public func decode<Value: Decodable, Decoder: TopLevelDecoder>(
    type: Value.Type, decoder: Decoder
  ) -> AnyPublisher<Value, any Error> where Decoder.Input == Output {
    tryMap { try decoder.decode(type, from: $0) }
  }
}
