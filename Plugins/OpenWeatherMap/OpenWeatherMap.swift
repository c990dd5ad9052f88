import PluginKit

/// The weather at one place, now or for five days.
package struct OpenWeatherMap: SourcePlugin {
  package static let name = "openweathermap"
  package static let summary = "Current weather and five-day forecasts from OpenWeatherMap"
  package static let every = Duration.seconds(10 * 60)
  package static let budget: Budget? = Budget(
    rate: Rate(60, per: .seconds(60)), quota: Rate(1_000_000, per: .seconds(31 * 24 * 3600)))
  package static let watch: String? = ".data"

  enum Endpoint: String, OptionChoice {
    case current, forecast
  }

  package struct Options: PluginOptions {
    @Secret("The key from home.openweathermap.org/api_keys.") var apiKey: String
    @Option("The weather now, or 40 steps of three hours.") var endpoint = Endpoint.current
    @Option("A city, such as `Madrid,ES`.") var city: String?
    @Option("A postal code, such as `10018,US`.") var zip: String?
    @Option("A latitude, with `lon`.", as: OptionType(.number)) var lat: JSON?
    @Option("A longitude, with `lat`.", as: OptionType(.number)) var lon: JSON?
    @Option("Celsius, Fahrenheit or kelvins.", as: .choice(["metric", "imperial", "standard"])) var units = "metric"
    @Option("The language of `summary`, such as `es`.") var language: String?
    @Option("Where the service is.", as: .url) var baseURL = "https://api.openweathermap.org/data/2.5"

    package init() {}

    package func validate() throws(OptionError) {
      guard [city != nil, zip != nil, lat != nil].count(where: { $0 }) == 1, (lat == nil) == (lon == nil),
        !place.isEmpty
      else { throw OptionError("give exactly one of city, zip, and lat with lon") }
      if abs(lat?.double ?? 0) > 90 { throw OptionError("expected a number from -90 to 90", option: "lat") }
      if abs(lon?.double ?? 0) > 180 { throw OptionError("expected a number from -180 to 180", option: "lon") }
    }

    /// The place as configured. It is the id, since the reply's own can be 0.
    var place: String { city ?? zip ?? [lat, lon].compactMap { $0?.text }.joined(separator: ",") }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var every: Duration { options.endpoint == .forecast ? .seconds(3 * 3600) : Self.every }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    let query: Parameters = [
      "q": options.city, "zip": options.zip, "lat": options.lat?.text, "lon": options.lon?.text,
      "units": options.units, "lang": options.language, "appid": options.apiKey,
    ]
    let path = options.endpoint == .current ? "/weather" : "/forecast"
    return context.http.page(HTTPRequest(base: options.baseURL, path: path, query: query)) { reply throws(FetchError) in
      let body = try body(of: reply)
      guard options.endpoint == .forecast else {
        return Page([try item("weather", id: options.place, body, at: body, country: body["sys"]["country"])])
      }
      return Page(try body.list("list")) { step throws(FetchError) in
        let id = options.place + "@" + (try step.identifier("dt"))
        return try item("forecast", id: id, step, at: body["city"], country: body["city"]["country"])
      }
    }
  }

  /// `cod` is the real status, even under HTTP 200.
  private func body(of reply: HTTPReply) throws(FetchError) -> JSON {
    let body = reply.isSuccess ? try reply.json() : reply.errorBody
    var reply = reply
    if let code = body["cod"].filledText.flatMap({ Int($0) }), code != 200 { reply.status = code }
    guard reply.isSuccess else { throw FetchError(reply) }
    return body
  }

  private func item(_ kind: String, id: String, _ reading: JSON, at city: JSON, country: JSON) throws(FetchError)
    -> Item
  {
    let sky = reading["weather"][0]
    let air = reading["main"]
    guard air.object != nil else { throw FetchError(.decoding, "no measurements ('main') for \(id)") }
    func fall(_ name: String) -> JSON { [reading[name]["1h"], reading[name]["3h"]].first { !$0.isNull } ?? 0 }
    return Item(
      kind: kind, id: id, title: city["name"].plainText ?? options.place,
      url: city["id"].int.flatMap { $0 == 0 ? nil : "https://openweathermap.org/city/\($0)" },
      summary: sky["description"].plainText,
      image: sky["icon"].filledText.map { "https://openweathermap.org/img/wn/\(WebAddress.encode($0))@2x.png" },
      publishedAt: Instant(reading["dt"]), tags: [sky["main"]].compactMap(\.filledText),
      data: [
        "city": JSON(city["name"].filledText), "country": JSON(country.filledText), "lat": city["coord"]["lat"],
        "lon": city["coord"]["lon"], "units": .string(options.units), "temp": air["temp"],
        "feelsLike": air["feels_like"], "humidity": air["humidity"], "pressure": air["pressure"],
        "windSpeed": reading["wind"]["speed"], "windDeg": reading["wind"]["deg"], "clouds": reading["clouds"]["all"],
        "rain": fall("rain"), "snow": fall("snow"), "pop": reading["pop"],
      ],
      raw: reading)
  }
}
