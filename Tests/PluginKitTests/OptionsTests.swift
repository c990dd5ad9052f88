import Expressions
import PluginKit
import Testing

struct Shop: SourcePlugin {
  static let name = "shop"
  static let summary = "Goods on sale"
  static let budget: Budget? = Budget(rate: Rate(5, per: .seconds(60)))

  enum Endpoint: String, OptionChoice {
    case goods
    case onSale = "on_sale"
  }

  struct Paging: PluginOptions {
    @Option("Goods on a page.", as: .range(1...50)) var pageSize = 20
  }

  struct Owner: PluginOptions {
    @Option("A name | title.") var name: String
  }

  struct Options: PluginOptions {
    @Secret("The key.") var apiKey: String
    @Option("What to read.") var endpoint = Endpoint.goods
    @Option("How long a sale lasts.", for: ["on_sale"]) var within: Duration?
    @Option("Brands.") var brands: [String] = []
    @Option("Whose shop.") var owner: Owner?
    @OptionGroup var paging: Paging

    func validate() throws(OptionError) {
      if brands.count > 2 { throw OptionError("two at most", option: "brands") }
    }
  }

  let options: Options

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Page.publisher { Page() } }
}

private func options(_ written: JSON) throws(OptionError) -> Shop.Options {
  let value = try Shop.Options.optionType.shape.conform(written, folder: ".")
  return try Shop.Options.decode(OptionInput(.value(value), scope: Scope(now: 0)))
}

@Test func optionsThatAreLeftOutTakeTheirDefaults() throws {
  let read = try options(["apiKey": "k"])
  #expect(read.endpoint == .goods && read.within == nil && read.brands == [] && read.paging.pageSize == 20)
  #expect(!read.paging.$pageSize)
}

@Test func optionsAreReadAsPeopleTypeThem() throws {
  let read = try options(["API_KEY": 12, "endpoint": "onSale", "within": "1h30m", "brands": "one", "page-size": "7"])
  #expect(read.apiKey == "12" && read.endpoint == .onSale && read.within == .seconds(5400))
  #expect(read.brands == ["one"] && read.paging.pageSize == 7 && read.paging.$pageSize)
}

@Test(
  arguments: [
    ([:], "apiKey: it is required"),
    (["apiKey": "k", "owner": [:]], "owner.name: it is required"),
    (["apiKey": "k", "within": "1h"], "within: it goes with the endpoint on_sale, not goods"),
    (["apiKey": "k", "brands": ["a", "b", "c"]], "brands: two at most"),
    (["apiKey": "k", "pageSize": 51], "expected a number from 1 to 50, found 51"),
    (["apiKey": "k", "pageSize": 1.5], "expected a whole number, found 1.5"),
    (["apiKey": ["k"]], "expected a single value, found a list"),
    (["apiKey": "k", "endpoint": "good"], "'good' is not one of goods, on_sale; did you mean 'goods'?"),
  ] as [(JSON, String)])
func wrongOptionsAreRefusedWithTheirCause(written: JSON, message: String) {
  #expect(#expect(throws: OptionError.self) { try options(written) }?.description == message)
}

@Test func aTemplateIsBroughtToItsOptionsTypeAndNullCountsAsNotSet() throws {
  let size = Setting.template(try Template("{{ .size }}"), .integer(1...50))
  func pageSize(_ record: JSON) throws -> Int {
    try Shop.Paging.decode(OptionInput(.mapping([("pageSize", size)]), record: record, scope: Scope(now: 0))).pageSize
  }
  #expect(try [pageSize(["size": "9"]), pageSize([:])] == [9, 20])
  #expect(throws: OptionError("expected a number from 1 to 50, found 99", option: "pageSize")) {
    try pageSize(["size": 99])
  }
}

@Test func quantitiesAreReadWithTheirUnits() throws {
  #expect(
    try ["250ms", "5 minutes", "1.5h", "2d"].map(Quantities.duration)
      == [0.25, 300, 5400, 172_800].map(Duration.seconds))
  #expect(try ["512KB", "32 mb"].map(Quantities.size) == [512 << 10, 32 << 20])
  #expect(
    try ["10/s", "500 / 15m"].map(Quantities.rate) == [Rate(10, per: .seconds(1)), Rate(500, per: .seconds(900))])
}

@Test(arguments: ["30", "", "-1s", "1.2.3s", "5 parsecs", "1e400s", "99999999999999999999d"])
func aWrongDurationIsRefused(text: String) {
  #expect(throws: OptionError.self) { try Quantities.duration(text) }
}

@Test func theReferenceShowsEveryDeclaration() {
  #expect(PluginReference.list([PluginType(Shop.self)], []) == "shop  Goods on sale\n\nSinks:\n")
  #expect(
    PluginReference.text(for: PluginType(Shop.self)) == """
      shop: Goods on sale

      Defaults:
        every: 5m
        rate: 5/1m

      Options, under `with`:
        apiKey (text, secret; required)
            The key.
        endpoint (goods, on_sale; default goods)
            What to read.
        within (duration)
            How long a sale lasts. For `on_sale`.
        brands (list of text)
            Brands.
        owner (mapping)
            Whose shop.
        owner.name (text; required)
            A name | title.
        pageSize (1 to 50; default 20)
            Goods on a page.

      """)
  #expect(
    PluginReference.markdown(for: PluginType(Shop.self)).contains(
      #"| `owner.name` | text | required | A name \| title. |"#))
}
