import Expressions

/// A sink's option that is text with templates, which read each record.
public struct RecordTemplate: OptionValue {
  package let template: Template

  public static var optionType: OptionType {
    var type = OptionType(.text)
    type.readsRecord = true
    return type
  }

  public static func read(_ input: OptionInput) throws(OptionError) -> RecordTemplate? {
    if case .template(let template, _) = input.setting { return RecordTemplate(template: template) }
    guard let text = try input.json().text else { return nil }
    do {
      return RecordTemplate(template: try Template(pieces: [.literal(text)]))
    } catch {
      throw OptionError(error.description)
    }
  }

  public func text(for record: SinkRecord) throws(FetchError) -> String {
    let json = try record.json()
    do { return try template.text(json, in: record.scope) } catch { throw FetchError(error) }
  }
}

/// Takes in a group of a sink's options, as `@OptionGroup` does, and lets templates in them read each record.
@propertyWrapper
package struct PerRecord<Value: PluginOptions>: Sendable, Decodable, Declaring {
  package let wrappedValue: RecordOptions<Value>

  package init() { wrappedValue = RecordOptions(input: OptionInput(.mapping([]), scope: Scope(now: 0))) }

  package init(from decoder: any Decoder) throws {
    wrappedValue = RecordOptions(input: try OptionsDecoder.input(in: decoder))
  }

  package func declarations(named name: String) -> [OptionDeclaration] {
    Value.declarations.map {
      var declaration = $0
      declaration.readsRecord = true
      return declaration
    }
  }
}

/// Options whose templates have yet to be filled in from a record.
package struct RecordOptions<Value: PluginOptions>: Sendable {
  /// The options as they were written.
  package let input: OptionInput

  /// - Parameter describe: words the error of a template that fails.
  package func filledIn(
    from record: SinkRecord, describe: (OptionError) -> String = \.description
  ) throws(FetchError) -> Value {
    let scope = record.scope(with: input.scope.variables)
    let input = OptionInput(input.setting, record: try record.json(), scope: scope, folder: input.folder)
    do { return try Value.decode(input) } catch { throw FetchError(.expression, describe(error)) }
  }
}

extension OptionError {
  private static let expectationPrefix = "expected "

  /// The error of a sink's option type for a value of the wrong form. `check` adds what it found in the file.
  package init(expected: String) { self.init(Self.expectationPrefix + expected) }

  /// What `init(expected:)` was given.
  package var expectation: String? {
    message.hasPrefix(Self.expectationPrefix) ? String(message.dropFirst(Self.expectationPrefix.count)) : nil
  }
}

extension OptionInput {
  /// The variable in which the options of a sink find the user's home folder, for a path that starts with `~/`.
  package static let homeVariable = "home"
}
