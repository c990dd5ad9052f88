import CYAML
import Platform

/// libyaml's parser: the events of one file, in order.
final class YAMLEvents {
  struct Event {
    enum Kind {
      case scalar(String, YAMLNode.Style)
      case alias(String)
      case listStart
      case mappingStart(isFlow: Bool)
      /// The end of a list or a mapping.
      case end
      case fileEnd
    }

    var kind: Kind
    var anchor: String?
    var tag: String?
    let start: Position
    let end: Position
  }

  private let file: SourceFile
  private let parser = UnsafeMutablePointer<yaml_parser_t>.allocate(capacity: 1)
  private let input: UnsafeMutableBufferPointer<UInt8>

  /// - Parameter bytes: the file's bytes, or others with the same lines and columns.
  init(_ bytes: Bytes, of file: SourceFile) {
    self.file = file
    input = .allocate(capacity: bytes.count + 1)
    _ = input.initialize(from: bytes)
    yaml_parser_initialize(parser)
    yaml_parser_set_input_string(parser, input.baseAddress, bytes.count)
  }

  deinit {
    yaml_parser_delete(parser)
    parser.deallocate()
    input.deallocate()
  }

  func next() throws(YAMLSyntaxError) -> Event {
    while true {
      var raw = yaml_event_t()
      guard yaml_parser_parse(parser, &raw) == 1 else { throw failure }
      defer { yaml_event_delete(&raw) }
      if let event = event(from: raw) { return event }
    }
  }

  private func event(from raw: yaml_event_t) -> Event? {
    func event(
      _ kind: Event.Kind, _ anchor: UnsafeMutablePointer<UInt8>? = nil, _ tag: UnsafeMutablePointer<UInt8>? = nil
    ) -> Event {
      Event(
        kind: kind, anchor: anchor.map { String(cString: $0) }, tag: tag.map { String(cString: $0) },
        start: position(raw.start_mark), end: position(raw.end_mark))
    }
    switch raw.type {
    case YAML_SCALAR_EVENT:
      let scalar = raw.data.scalar
      let text = String(decoding: UnsafeBufferPointer(start: scalar.value, count: scalar.length), as: UTF8.self)
      let isBlock = scalar.style == YAML_LITERAL_SCALAR_STYLE || scalar.style == YAML_FOLDED_SCALAR_STYLE
      let style: YAMLNode.Style = scalar.style == YAML_PLAIN_SCALAR_STYLE ? .plain : isBlock ? .block : .quoted
      return event(.scalar(text, style), scalar.anchor, scalar.tag)
    case YAML_ALIAS_EVENT: return event(.alias(String(cString: raw.data.alias.anchor)))
    case YAML_SEQUENCE_START_EVENT:
      return event(.listStart, raw.data.sequence_start.anchor, raw.data.sequence_start.tag)
    case YAML_MAPPING_START_EVENT:
      let mapping = raw.data.mapping_start
      return event(.mappingStart(isFlow: mapping.style == YAML_FLOW_MAPPING_STYLE), mapping.anchor, mapping.tag)
    case YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT: return event(.end)
    case YAML_STREAM_END_EVENT, YAML_NO_EVENT: return event(.fileEnd)
    default: return nil
    }
  }

  private var failure: YAMLSyntaxError {
    let state = parser.pointee
    let isAboutBytes = state.error == YAML_READER_ERROR
    return YAMLSyntaxError(
      state.problem.map { String(cString: $0) } ?? "out of memory",
      at: isAboutBytes ? file.position(ofByte: state.problem_offset) : position(state.problem_mark),
      within: state.context.map { (String(cString: $0), position(state.context_mark)) })
  }

  private func position(_ mark: yaml_mark_t) -> Position {
    Position(file: file, line: mark.line + 1, column: mark.column + 1)
  }
}
