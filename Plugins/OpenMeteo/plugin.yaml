name: open-meteo
summary: Current weather from Open-Meteo; needs no key
options:
  lat: {required: true, summary: "The latitude."}
  lon: {required: true, summary: "The longitude."}
  name: {summary: "What to call the place in the title. By default, its coordinates."}
  baseURL: {default: "https://api.open-meteo.com/v1", summary: "Where the service is."}
every: 15m
# The free service allows 600 requests a minute, 5,000 an hour, 10,000 a day and 300,000 a month, one at a time.
budget: {rate: 500/6m, quota: 9600/day, connections: 1}
watch: .data
plugin: http
with:
  url: "{{ $options.baseURL | rtrimstr(\"/\") }}/forecast"
  query:
    latitude: "{{ $options.lat }}"
    longitude: "{{ $options.lon }}"
    current: temperature_2m,apparent_temperature,relative_humidity_2m,precipitation,weather_code,cloud_cover,pressure_msl,wind_speed_10m,wind_direction_10m
    wind_speed_unit: ms
    timeformat: unixtime
  items: .current
  kind: weather
  fields:
    id: '"\($options.lat),\($options.lon)"'
    title: '$options.name // "\($options.lat),\($options.lon)"'
    publishedAt: .time
    # Each pair is the last WMO weather code of a group, and the group's name.
    summary: >-
      .weather_code | numbers as $code
      | [0, "clear sky"], [2, "partly cloudy"], [3, "overcast"], [48, "fog"], [57, "drizzle"], [67, "rain"],
        [77, "snow"], [82, "rain showers"], [86, "snow showers"], [99, "thunderstorm"]
      | select($code <= .[0]) | .[1]
    data: >-
      {temp: .temperature_2m, feelsLike: .apparent_temperature, humidity: .relative_humidity_2m,
       pressure: .pressure_msl, windSpeed: .wind_speed_10m, windDeg: .wind_direction_10m, clouds: .cloud_cover,
       precipitation, code: .weather_code}
