import Expressions
import Platform

/// An option as it was written, with all that its templates read.
public struct OptionInput: Sendable {
  package var setting: Setting
  /// The templates' `.`: the record, for a dependent call.
  package var record: JSON
  package var scope: Scope
  /// Where a path that a template gives starts from.
  package var folder: String
  /// The scope's variables as they would be without any fetched data. Nil if the scope holds none.
  package var configuredVariables: JSONObject?

  package init(_ setting: Setting, record: JSON = .null, scope: Scope, folder: String = ".") {
    self.setting = setting
    self.record = record
    self.scope = scope
    self.folder = folder
  }

  /// The value, with its templates filled in.
  public func json() throws(OptionError) -> JSON {
    switch setting {
    case .value(let value): return value
    case .expression(let expression): return .string(expression.source)
    case .template(let template, let shape): return try render(template, as: shape)
    case .list(let elements): return .array(try elements.map { each throws(OptionError) in try with(each).json() })
    case .mapping(let members):
      return .object(
        JSONObject(try members.map { each throws(OptionError) in (each.key, try with(each.value).json()) }))
    }
  }

  package func with(_ setting: Setting) -> OptionInput {
    var input = self
    input.setting = setting
    return input
  }

  /// This input with a template at its top filled in; nil if it comes out null, which counts as not set.
  package func resolved() throws(OptionError) -> OptionInput? {
    switch setting {
    case .value(.null): nil
    case .template: try with(.value(json())).resolved()
    default: self
    }
  }

  private func render(_ template: Template, as shape: OptionType.Shape) throws(OptionError) -> JSON {
    let value: JSON
    do {
      if case .url = shape {
        value = JSON(try template.url(record, in: scope))
      } else {
        value = try template.value(record, in: scope)
      }
    } catch {
      throw OptionError(error.description)
    }
    return value.isNull ? value : try shape.conform(value, folder: folder)
  }
}
