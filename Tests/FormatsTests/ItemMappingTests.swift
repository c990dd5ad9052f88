import PluginKit
import Testing

@Test func everyUnreadableItemIsReportedWithItsID() throws {
  let body = JSON.array((0..<150).map { ["id": JSON($0), "price": "none"] })
  let errors = try page(body.serialized, ["fields": ["title": ".price | tonumber"]]).errors
  #expect(errors.map(\.itemID) == (0..<150).map { "\($0)" })
}

@Test func textWithAColonIsNoAddress() throws {
  func item(_ url: String) throws -> Item { try page(JSON.array([["url": .string(url)]]).serialized).items[0] }
  for text in ["12:30", "Note: none", "C:\\a.png", "example.com:8080/a", "todo:"] {
    let item = try item(text)
    #expect(item.url == nil && item.id == text && item.formerReading?.url == text, "\(text)")
  }
  for url in ["https://127.0.0.1/a", "mailto:a@example.com", "tel:123", "urn:isbn:1"] {
    #expect(try item(url).url == url && item(url).formerReading == nil)
  }
}

@Test func anEmptyMappingInPlaceOfTheListIsNoItem() {
  #expect(rows(#"{"rows":{}}"#.bytes, ["items": ".rows"]) == [])
  #expect(rows("{}".bytes) == [[:]])
}

@Test func anItemWhoseDateIsNewlyReadKeepsItsFormerReading() throws {
  let items = try page(#"[{"publishedAt":"2026:03:01 08:12"},{"publishedAt":"2026-03-01 08:12"}]"#.bytes).items
  #expect(items.map(\.publishedAt?.iso8601) == ["2026-03-01T08:12:00Z", "2026-03-01T08:12:00Z"])
  #expect(try #require(items[0].formerReading).publishedAt == nil && items[1].formerReading == nil)
}
