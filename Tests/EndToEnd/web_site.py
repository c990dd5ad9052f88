"""A made-up news and weather service on loopback, and a configuration that shows it on the live page."""

import http.client
import itertools
import json
import socket
import time
import urllib.parse
from typing import Any

from harness import PATIENCE, Reply, Service, Site, free_port, until

HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'
STORIES = [
    ("Night trains return to the coast line", "Three sleepers a week will run from May, with room for bicycles."),
    ("A compiler that explains its own errors", "The team rewrote four hundred messages, and tested each one."),
    ("The old harbour becomes a park", "The cranes stay; between them go a tidal pool and two hundred trees."),
    ("Why queues should live on disk", "Memory is fast until the process dies. Notes from a year of crashes."),
    ("Comet visible before dawn this week", "Look low in the east an hour before sunrise. Binoculars help."),
    ("Library lends tools as well as books", "Drills and sewing machines are the most borrowed so far."),
    ("A field guide to time zones", "Clocks skip, repeat and disagree. Here is what to store."),
]

CONFIGURATION = """
    defaults: {every: 10m, retry: {attempts: 1}}
    inputs: {city: Madrid}
    feeds:
      headlines: {plugin: http, with: {url: "$URL/stories/0", kind: article}}
      technology: {plugin: http, with: {url: "$URL/stories/1", kind: article}}
      prices: {plugin: http, with: {url: "$URL/gone"}}
    streams:
      news: {merge: [headlines, technology], steps: [{distinct: {by: .id}}]}
      weather:
        from: city
        steps: [{switchToLatest: {plugin: http, with: {url: "$URL/weather/{{ .data.city }}", kind: weather}}}]
    sinks:
      archive: {type: file, path: news.ndjson, from: news}
      page: {type: web, listen: "LISTEN", from: [news, weather, errors], token: "TOKEN"}
"""
TOKEN = "t0ken-of-the-test"
JSON = {"Content-Type": "application/json"}
# The stories, one city's weather, and the error of the feed that fails.
AT_START = len(STORIES) + 2


def furnish(service: Service) -> None:
    stories = []
    for number, (title, summary) in enumerate(STORIES):
        service[f"/picture/{number}"] = Reply(picture(hue=number * 53 + 190), content_type="image/svg+xml")
        stories.append(
            {
                "id": number,
                "title": title,
                "summary": summary,
                "url": f"{service.url}/blank/{number}",
                "image": f"{service.url}/picture/{number}",
                "publishedAt": int(time.time()) // 3600 * 3600 - (len(STORIES) - number) * 1500,
            }
        )
    service["/stories/0"], service["/stories/1"] = stories[0::2], stories[1::2]
    for city in ("Madrid", "León", "Oslo"):
        weather = {"id": city, "title": f"Weather in {city}", "temperature": 15 + len(city), "sky": "a few clouds"}
        service["/weather/" + urllib.parse.quote(city)] = weather
    script = "javascript:window.hacked=1"
    service["/weather/hostile"] = {
        "id": "hostile",
        "title": HOSTILE,
        "url": script,
        "image": script,
        HOSTILE: 9007199254740993,
    }
    service["/blank"] = Reply("<title>Another site</title>", content_type="text/html")
    service["/gone"] = Reply({"message": "This plan has ended"}, 403)


def picture(hue: int) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
        f'<path d="M0 0h9v9H0" fill="hsl({hue},55%,75%)"/>'
        '<circle cx="6.5" cy="2.7" r="1.1" fill="#fff"/>'
        f'<path d="M0 7l3-3 3 3 1-1 2 2v1H0" fill="hsl({hue},40%,38%)"/></svg>'
    )


class Web:
    """A program with a web sink, and a client of it."""

    def __init__(self, site: Site) -> None:
        self.site, self.address = site, f"127.0.0.1:{free_port()}"
        self.connections: list[http.client.HTTPConnection | socket.socket] = []

    def start(self, token: str = "", configuration: str = CONFIGURATION, records: int = AT_START) -> None:
        furnish(self.site.service)
        self.site.configure(configuration.replace("LISTEN", self.address).replace("TOKEN", token))
        self.token, self.program = token, self.site.start()
        until(lambda: self.status().get("head") == records, "the first polls")

    def ask(
        self, path: str, headers: dict[str, str] | None = None, body: str | None = None
    ) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        self.connections.append(connection)
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        return connection.getresponse()

    def connect(self, request: bytes = b"") -> socket.socket:
        host, port = self.address.split(":")
        connection = socket.create_connection((host, int(port)), PATIENCE)
        self.connections.append(connection)
        connection.sendall(request)
        return connection

    def status(self) -> Any:
        return json.load(self.ask(f"/status?token={self.token}"))

    def events(self, path: str, count: int, headers: dict[str, str] | None = None) -> list[int]:
        return list(
            itertools.islice((int(line[3:]) for line in self.ask(path, headers) if line.startswith(b"id:")), count)
        )
