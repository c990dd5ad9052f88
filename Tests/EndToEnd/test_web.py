"""The web sink, over HTTP and in Chromium. With $SCREENSHOTS set to a folder, pictures of the page are saved there."""

import http.client
import itertools
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest
from harness import PATIENCE, Site, free_port, until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from web_site import CONFIGURATION, HOSTILE, STORIES, furnish

TOKEN = "t0ken-of-the-test"
JSON = {"Content-Type": "application/json"}
# The stories, one city's weather, and the error of the feed that fails.
AT_START = len(STORIES) + 2


class Web:
    """A program with a web sink, and a client of it."""

    def __init__(self, site: Site) -> None:
        self.site, self.address = site, f"127.0.0.1:{free_port()}"
        self.connections: list[http.client.HTTPConnection | socket.socket] = []

    def start(self, token: str = "") -> None:
        furnish(self.site.service)
        self.site.configure(CONFIGURATION.replace("LISTEN", self.address).replace("TOKEN", token))
        self.token, self.program = token, self.site.start()
        until(lambda: self.status().get("head") == AT_START, "the first polls")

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


@dataclass
class Page:
    """The live page in a browser."""

    browser: webdriver.Chrome
    web: Web

    def open(self) -> None:
        self.web.start()
        self.browser.get("about:blank")
        self.browser.get_log("browser")
        self.browser.get(f"http://{self.web.address}/")
        self.wait_for_cards(AT_START)

    def find(self, selector: str) -> Any:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def titles(self) -> Any:
        return self.browser.execute_script("return [...document.querySelectorAll('h3')].map(h => h.textContent)")

    def wait_for_cards(self, count: int) -> None:
        until(lambda: len(self.titles()) == count, f"{count} cards")

    def type_city(self, city: str) -> None:
        self.find("#inputs input").clear()
        self.find("#inputs input").send_keys(city + "\n")


@pytest.fixture
def web(site: Site) -> Iterator[Web]:
    web = Web(site)
    yield web
    for connection in web.connections:
        connection.close()


@pytest.fixture(scope="module")
def browser() -> Iterator[webdriver.Chrome]:
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root, and no name but loopback is to be looked up.
    for argument in ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server"]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "INFO"})
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options) as browser:
        yield browser


@pytest.fixture
def page(browser: webdriver.Chrome, web: Web) -> Page:
    return Page(browser, web)


def test_events_resume_after_the_last_id(web: Web) -> None:
    web.start()
    assert web.events("/events?after=0", 2, {"Last-Event-ID": "7"}) == [8, 9]
    assert web.events("/events?after=0&filter=.seq%3E4", 1) == [5]


def test_a_client_that_has_had_no_record_yet_gets_an_id_to_resume_from(web: Web) -> None:
    web.start()
    assert web.events("/events", 1) == [AT_START]
    assert web.events("/events?last=5&filter=false", 1) == [AT_START]


def test_a_client_that_is_ahead_of_the_journal_is_told_and_starts_again(web: Web) -> None:
    web.start()
    lines = (line.decode().strip() for line in web.ask("/events", {"Last-Event-ID": "100"}))
    kind, place, notice, first = itertools.islice((line for line in lines if line and line[0] != ":"), 4)
    assert (kind, place, first) == ("event: reset", "id: 0", "id: 1")
    assert json.loads(notice.removeprefix("data: "))["head"] == AT_START


def test_event_clients_never_take_the_last_connections_and_free_theirs_when_they_leave(web: Web) -> None:
    web.start()
    replies = [web.ask("/events") for _ in range(500)]
    assert [reply.status for reply in replies] == [200] * 256 + [503] * 244
    assert "256 clients" in json.load(replies[-1])["error"]
    assert web.ask("/healthz").status == 200
    assert web.status()["sinks"]["page"]["clients"] == 256
    for opened in [*replies, *web.connections]:
        opened.close()
    until(lambda: web.status()["sinks"]["page"]["clients"] == 0, "the connections to be freed")
    assert web.ask("/events").status == 200


def test_connections_that_send_nothing_give_way_to_others(web: Web) -> None:
    web.start()
    events = web.ask("/events?from=weather")
    for _ in range(12):
        for _ in range(50):
            web.connect(b"GET /status HT")
        assert web.ask("/healthz").status == 200
    web.ask("/set", JSON, '{"input": "city", "value": "Oslo"}')
    assert b"Oslo" in next(line for line in events if line.startswith(b"data:"))


def test_a_full_disk_is_no_bad_request(web: Web) -> None:
    web.start()
    resource.prlimit(web.program.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    # The first is in memory when the write fails, and the others find the state already failing.
    for path, body in [("/set", '{"input": "city", "value": "Oslo"}')] * 2 + [("/fetch", '{"feed": "prices"}')]:
        reply = web.ask(path, JSON, body)
        assert (reply.status, "state" in json.load(reply)["error"]) == (503, True)
    assert web.ask("/set", JSON, '{"input": "town", "value": 1}').status == 400


def test_set_and_fetch_ignore_unknown_keys(web: Web) -> None:
    web.start()
    assert json.load(web.ask("/set", JSON, '{"input": "city", "value": "Oslo", "by": "me"}')) == {"op": "ok"}
    assert json.load(web.ask("/fetch", JSON, '{"feed": "prices", "each": null, "op": 1}')) == {"op": "ok"}
    assert web.status()["inputs"] == {"city": "Oslo"}


def test_a_stop_does_not_wait_for_clients(web: Web) -> None:
    web.start()
    assert web.ask("/events").status == 200
    assert web.program.stop() == 0


def test_promtool_accepts_the_metrics(web: Web) -> None:
    web.start()
    metrics = web.ask("/metrics").read()
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
    assert b'scheduler_feed_up{feed="prices"} 0\n' in metrics
    assert b'scheduler_feed_records_total{feed="headlines"} 4\n' in metrics


def test_wrong_requests_are_refused(web: Web) -> None:
    web.start()
    city = '{"input": "city", "value": "Oslo"}'
    cases: list[tuple[int, str, dict[str, str], str | None]] = [
        (403, "/status", {"Host": "rebound.example"}, None),
        (403, "/status", {"Host": "127.0.0.1.rebound.example"}, None),
        (403, "/events", {"Sec-Fetch-Site": "same-site"}, None),
        (403, "/set", {**JSON, "Origin": web.site.service.url}, city),
        (403, "/set", {**JSON, "Origin": "null"}, city),
        (415, "/set", {"Content-Type": "text/plain"}, city),
        (413, "/set", JSON, " " * (2 << 20) + city),
        (400, "/set", JSON, '{"input": "town", "value": 1}'),
        (400, "/fetch", JSON, "{"),
        (400, "/events?after=x", {}, None),
        (400, "/events?from=headlines", {}, None),
        (405, "/set", {}, None),
        (404, "/../plugins.yaml", {}, None),
        (200, "/healthz", {"Host": "localhost:1"}, None),
    ]
    assert [web.ask(*case[1:]).status for case in cases] == [case[0] for case in cases]
    assert web.status()["inputs"] == {"city": "Madrid"}


def test_a_token_guards_all_but_healthz(web: Web) -> None:
    web.start(TOKEN)
    paths = ["/", "/events", "/status", "/graph", "/metrics", "/healthz"]
    for token, statuses in [("", [401] * 5 + [200]), (TOKEN[:-1], [401] * 5 + [200]), (TOKEN, [200] * 6)]:
        headers = {"Authorization": f"Bearer {token}", "Host": "any.example"}
        assert [web.ask(path, headers).status for path in paths] == statuses
    assert web.ask("/fetch", JSON, '{"feed": "prices"}').status == 401


def test_a_typed_city_brings_its_weather_also_after_a_crash(web: Web, page: Page) -> None:
    page.open()
    page.type_city("León")
    page.wait_for_cards(AT_START + 1)
    web.program.stop(signal.SIGKILL)
    web.site.start()
    web.ask("/set", JSON, '{"input": "city", "value": "Oslo"}')
    page.wait_for_cards(AT_START + 2)
    assert page.titles()[:2] == ["Weather in Oslo", "Weather in León"]


def test_search_filter_and_poll_now(web: Web, page: Page) -> None:
    page.open()
    page.find("#streams button:nth-child(2)").click()
    page.wait_for_cards(len(STORIES))
    page.find("#search").send_keys("HARBOUR pool")
    until(lambda: page.titles() == ["The old harbour becomes a park"], "the one match")
    assert "This plan has ended" in page.find("#feeds").text
    page.find("[aria-label='Poll headlines now']").click()
    until(lambda: web.status()["feeds"]["headlines"]["polls"] == 2, "the poll")


def test_fetched_text_stays_text(page: Page) -> None:
    page.open()
    page.type_city("hostile")
    page.wait_for_cards(AT_START + 1)
    assert page.titles()[0] == HOSTILE
    assert "9007199254740993" in page.find("article").text
    assert page.find("article").find_elements(By.CSS_SELECTOR, "a, img, script") == []
    assert page.browser.execute_script("return window.hacked") is None
    assert page.browser.get_log("browser") == []


def test_another_site_can_neither_read_nor_set(web: Web, page: Page) -> None:
    def attempt(path: str, options: dict[str, Any]) -> tuple[bool, set[int]]:
        """Whether the script got a reply, and the statuses that the browser saw, also those that it hid."""
        page.browser.get_log("performance")
        script = "return fetch(arguments[0], arguments[1]).then(() => true, () => false)"
        got_reply = page.browser.execute_script(script, f"http://{web.address}/{path}", options)
        return got_reply, until(statuses, "the browser's log")

    def statuses() -> set[int]:
        events = [json.loads(entry["message"])["message"] for entry in page.browser.get_log("performance")]
        replies = [event["params"] for event in events if event["method"] == "Network.responseReceivedExtraInfo"]
        # The browser also asks for an icon, which gets a 404.
        return {reply["statusCode"] for reply in replies} - {404}

    web.start()
    post = {"method": "POST", "body": '{"input": "city", "value": "Oslo"}', "headers": JSON}
    attempts = [("status", {}), ("status", {"mode": "no-cors"}), ("set", {**post, "mode": "no-cors"}), ("set", post)]
    page.browser.get(f"{web.site.service.url}/blank")
    until(statuses, "the other site")
    assert [attempt(*each) for each in attempts] == [(False, {403})] * 4
    assert web.status()["inputs"] == {"city": "Madrid"}
    # From the sink's own origin, the same calls work.
    page.browser.get(f"http://{web.address}/healthz")
    for got_reply, seen in [attempt("status", {}), attempt("set", post)]:
        assert got_reply
        assert 200 in seen or 200 in until(statuses, "the browser's log")
    assert web.status()["inputs"] == {"city": "Oslo"}


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(web: Web, page: Page) -> None:
    web.start(TOKEN)
    page.browser.get(f"http://{web.address}/")
    until(page.find("#token").is_displayed, "the question")
    page.find("#token").send_keys(TOKEN + "\n")
    page.wait_for_cards(AT_START)
    page.browser.execute_script("sessionStorage.clear()")
    page.browser.get(f"http://{web.address}/?token={TOKEN}")
    page.wait_for_cards(AT_START)
    assert TOKEN not in page.browser.current_url
    page.browser.refresh()
    page.wait_for_cards(AT_START)


def test_it_fits_wide_and_narrow_screens_in_light_and_dark(page: Page) -> None:
    page.open()
    backgrounds = set()
    for scheme, (width, height) in itertools.product(["light", "dark"], [(1280, 760), (375, 1100)]):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        page.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        page.browser.refresh()
        page.wait_for_cards(AT_START)
        until(lambda: page.find("article img").get_property("naturalWidth"), "a picture")
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= width
        backgrounds.add(page.find("body").value_of_css_property("background-color"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.browser.save_screenshot(f"{folder}/{scheme}-{width}.png")
    assert len(backgrounds) == 2
