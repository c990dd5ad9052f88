/// Sets an input. It is answered once the value is stored.
package struct SetRequest: ControlRequest {
  package static let name = "set"
  package static let kind = RequestKind.change
  package static var keys: [RequestKey<Self>] {
    [.required("input", \.input, .text), .required("value", \.value, .anyValue)]
  }

  package var input = ""
  package var value = JSON.null

  package init() {}

  package init(input: String, value: JSON) {
    self.input = input
    self.value = value
  }
}
