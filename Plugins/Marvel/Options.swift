import PluginKit

extension Marvel {
  enum Endpoint: String, OptionChoice {
    case characters, comics
  }

  package struct Options: PluginOptions {
    @Secret("The account's public key.") var publicKey: String
    @Secret("The account's private key. It signs requests and is never sent.") var privateKey: String
    @Option("What to read.") var endpoint = Endpoint.characters
    @Option("One character or comic. It goes with no filter or order.") var id: Int?
    @Option("A whole name.", for: ["characters"]) var name: String?
    @Option("The start of a name.", for: ["characters"]) var nameStartsWith: String?
    @Option("A whole title.", for: ["comics"]) var title: String?
    @Option("The start of a title.", for: ["comics"]) var titleStartsWith: String?
    @Option("The id of a character who appears.", for: ["comics"]) var character: Int?
    @Option("A format, such as `comic`, `hardcover` or `trade paperback`.", for: ["comics"]) var format: String?
    @Option("When it goes on sale.", as: .choice(["lastWeek", "thisWeek", "nextWeek", "thisMonth"]), for: ["comics"])
    var dateDescriptor: String?
    @Option("Whether to leave out variant covers.", for: ["comics"]) var noVariants: Bool?
    @Option("Fields to sort by, such as `name` or `-modified`.") var orderBy: [String] = []
    @Option("Results on a page.", as: .range(1...100)) var pageSize = 20
    @Option("Pages to read in each poll.", as: .range(1...Int.max)) var maxPages = 1
    @Option("Where a look-alike of the closed service is.", as: .url)
    var baseURL = "https://gateway.marvel.com/v1/public"
    @Option("How many results to leave out before the first page.", as: .range(0...1_000_000_000)) var offset = 0

    package init() {}

    package func validate() throws(OptionError) {
      if id != nil && offset != 0 {
        throw OptionError("it names one result, so it cannot go with offset", option: "id")
      }
      if id != nil, let other = filters.entries.first?.name ?? character.map({ _ in "character" }) {
        throw OptionError("it names one result, so it cannot go with \(other)", option: "id")
      }
    }

    var filters: Parameters {
      [
        "name": name, "nameStartsWith": nameStartsWith, "title": title, "titleStartsWith": titleStartsWith,
        "format": format, "dateDescriptor": dateDescriptor, "noVariants": noVariants?.description,
        "orderBy": orderBy.commaSeparated,
      ]
    }

    var path: String {
      (character.map { "/characters/\($0)" } ?? "") + "/" + endpoint.rawValue + (id.map { "/\($0)" } ?? "")
    }
  }
}
