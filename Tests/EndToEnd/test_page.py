"""The live page in Chromium. With $SCREENSHOTS set to a folder, pictures of it are saved there."""

import itertools
import json
import os
import random
import shutil
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pytest
from harness import Reply, until
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from web_site import AT_START, CONFIGURATION, HOSTILE, JSON, STORIES, TOKEN, Web

SHOP = """
    defaults: {every: 1h, retry: {attempts: 1}}
    budgets: {127.0.0.1: {quota: 500/day}}
    inputs: {city: Madrid}
    feeds:
      headlines: {plugin: http, with: {url: "$URL/stories/0", kind: article}}
      teas: {plugin: http, diff: true, with: {url: "$URL/teas"}}
      branches: {plugin: http, forEach: [north, south], with: {url: "$URL/gone", headers: {X-Branch: "{{ $each }}"}}}
    streams:
      digest: {from: headlines, steps: [{collect: {count: 3}}]}
      weather:
        from: city
        steps: [{switchToLatest: {plugin: http, with: {url: "$URL/weather/{{ .data.city }}", kind: weather}}}]
    sinks:
      hook: {type: webhook, url: "$URL/hook", from: digest}
      page:
        type: web
        listen: "LISTEN"
        from: [headlines, teas, digest, weather]
        inputs: {city: {label: Weather in, choices: [Madrid, León, Oslo]}}
"""
# Four stories, a digest of three of them, two teas and one city's weather.
SHOP_AT_START = 8


@dataclass
class Page:
    """The live page in a browser."""

    browser: webdriver.Chrome
    web: Web

    def open(self, configuration: str = CONFIGURATION, records: int = AT_START) -> None:
        self.web.start(configuration=configuration, records=records)
        self.browser.get("about:blank")
        self.browser.get_log("browser")
        self.browser.get(f"http://{self.web.address}/")
        until(self.titles, "the first cards")
        until(lambda: self.find("#link").text == "live", "the connection")

    def open_shop(self) -> None:
        self.web.site.service["/hook"] = Reply({"message": "No thanks"}, 422)
        self.stock(5)
        self.open(SHOP, SHOP_AT_START)

    def stock(self, price: float, notes: str = "Grassy\nSweet") -> None:
        self.web.site.service["/teas"] = [
            {"id": "assam", "title": "Assam", "price": 4},
            {"id": "sencha", "title": "Sencha", "price": price, "notes": notes},
        ]

    def change_price(self, price: float, **more: str) -> None:
        count = len(self.titles())
        self.stock(price, **more)
        self.web.ask("/fetch", JSON, '{"feed": "teas"}')
        self.wait_for_cards(count + 1)

    def find(self, selector: str) -> Any:
        return until(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def texts(self, selector: str) -> Any:
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.browser.execute_script(script, selector)

    def wait_for_text(self, selector: str, text: str) -> None:
        until(lambda: text in "\n".join(self.texts(selector)), f"{text!r} in {selector}")

    def titles(self) -> Any:
        return self.texts("article h3")

    def wait_for_cards(self, count: int) -> None:
        until(lambda: len(self.titles()) == count, f"{count} cards")

    def type_city(self, city: str) -> None:
        """Replaces the text, without pressing Enter."""
        self.find("#inputs input").send_keys(Keys.CONTROL, "a")
        self.find("#inputs input").send_keys(city)

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, text: str) -> None:
        for _ in range(60):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element.text.startswith(text):
                return
        pytest.fail(f"the Tab key does not reach {text}")

    def go(self, address: str, awaited: str) -> None:
        self.browser.execute_script("location.hash = arguments[0]", address)
        until(self.find(awaited).is_displayed, awaited)

    def resize(self, width: int, height: int, scheme: str = "light") -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)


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
    page = Page(browser, web)
    page.resize(1280, 800)
    return page


def test_typing_sets_an_input_and_the_results_of_earlier_values_leave_also_after_a_crash(web: Web, page: Page) -> None:
    def weather() -> list[str]:
        return [title for title in page.titles() if title.startswith("Weather")]

    page.open()
    page.type_city("León")
    until(lambda: weather() == ["Weather in León"], "only León")
    web.program.stop(signal.SIGKILL)
    web.site.start()
    web.ask("/set", JSON, '{"input": "city", "value": "Oslo"}')
    until(lambda: weather() == ["Weather in Oslo"], "only Oslo")
    assert page.find("#inputs input").get_property("value") == "Oslo"
    assert {title for title, _ in STORIES} < set(page.titles())
    page.find("#earlier-answers").click()
    assert weather() == ["Weather in Oslo", "Weather in León", "Weather in Madrid"]


def test_choices_make_a_menu(web: Web, page: Page) -> None:
    page.open_shop()
    assert page.texts("#inputs span") == ["Weather in"]
    Select(page.find("#inputs select")).select_by_visible_text("Oslo")
    page.wait_for_text("article h3", "Weather in Oslo")
    assert web.status()["inputs"] == {"city": "Oslo"}


def test_a_stream_and_a_search_narrow_the_list(page: Page) -> None:
    page.open()
    page.find("#streams a:nth-child(2)").click()
    page.wait_for_cards(len(STORIES))
    page.find("#search").send_keys("HARBOUR pool")
    until(lambda: page.titles() == ["The old harbour becomes a park"], "the one match")


def test_scrolling_and_searching_reach_the_start_of_the_journal(web: Web, page: Page) -> None:
    web.site.service["/many"] = [{"id": number, "title": f"Entry {number}."} for number in range(1200)]
    page.open('{feeds: {a: {plugin: http, with: {url: "$URL/many"}}}, sinks: {p: {type: web, listen: "LISTEN"}}}', 1200)
    assert page.titles()[0] == "Entry 1199."
    assert len(page.titles()) <= 100

    def scroll() -> bool:
        page.browser.execute_script("scrollTo(0, document.body.scrollHeight)")
        return bool(page.titles()[-1] == "Entry 0.")

    until(scroll, "the oldest record")
    assert page.titles() == [f"Entry {number}." for number in reversed(range(1000))]
    assert page.find("#newer").text == "Back to the newest"
    page.find("#search").send_keys("ntry 1100.")
    until(lambda: page.titles() == ["Entry 1100."], "the one match")


def test_new_records_wait_while_the_list_is_held(web: Web, page: Page) -> None:
    page.open_shop()
    page.find("#hold").click()
    page.stock(6)
    web.ask("/fetch", JSON, '{"feed": "teas"}')
    page.wait_for_text("#newer", "1 new record")
    assert len(page.titles()) == SHOP_AT_START
    page.find("#newer").click()
    page.wait_for_cards(SHOP_AT_START + 1)


def test_keys_read_and_search_and_the_marks_stay_in_the_browser(page: Page) -> None:
    page.open()
    titles = page.titles()
    assert page.texts("#streams .count")[0] == str(AT_START)
    page.press("jjjkm")
    assert page.texts("article.read h3") == [titles[0], titles[2]]
    page.press("o")
    page.wait_for_text("article:nth-child(2) pre", '"seq": 8')
    page.browser.refresh()
    page.wait_for_cards(AT_START)
    assert page.texts("article.read h3") == titles[:3]
    page.find("#only-unread").click()
    until(lambda: page.titles() == titles[3:], "the unread records")
    page.find("#read-all").click()
    assert page.texts("#streams .count:not([hidden])") == []
    page.find("#only-unread").click()
    page.press("/", "comet")
    until(lambda: page.titles() == ["Comet visible before dawn this week"], "the one match")


def test_a_changed_record_shows_what_changed_and_its_numbers_are_drawn(page: Page) -> None:
    page.open_shop()
    page.change_price(7, notes="Grassy\nBitter")
    assert page.texts("article del") == ["5", "− Sweet"]
    assert page.texts("article ins") == ["7", "+ Bitter"]
    page.change_price(6)
    page.find("article summary").click()
    page.wait_for_text("article figcaption", "price")
    assert [text.split()[0] for text in page.texts("article circle")] == ["5", "7", "6"]
    page.find("#show-charts").click()
    page.wait_for_text("#charts .legend", "sencha: 6")


def test_a_change_is_shown_without_the_diff_option_too(page: Page) -> None:
    page.stock(5)
    page.open(SHOP.replace("diff: true, ", ""), SHOP_AT_START)
    page.change_price(7)
    assert page.texts("article del, article ins") == ["5", "7"]


def test_a_batch_opens_into_its_parts(page: Page) -> None:
    page.open_shop()
    page.go("#/records/digest", "article")
    until(lambda: page.titles() == ["3 records"], "the digest")
    page.find("article summary").click()
    until(lambda: page.texts(".parts h4 a") == [title for title, _ in STORIES[0:6:2]], "its parts")


def test_a_feed_is_polled_paused_and_resumed_by_keyboard_alone(web: Web, page: Page) -> None:
    page.open_shop()
    page.tab_to("Feeds")
    page.press(Keys.ENTER)
    page.wait_for_text("#feeds", "This plan has ended")
    page.tab_to("teas")
    page.press(Keys.ENTER)
    page.wait_for_text("#feed-details", "500/")
    page.tab_to("Poll now")
    page.press(Keys.ENTER)
    until(lambda: len(page.texts("#feed-details tbody tr")) == 2, "the second poll")
    page.tab_to("Pause")
    page.press(Keys.ENTER)
    page.wait_for_text("#feed-pause", "Resume")
    assert web.status()["feeds"]["teas"]["state"] == "paused"
    page.press(Keys.ENTER)
    page.wait_for_text("#feed-pause", "Pause")
    page.go("#/feed/branches", "#feed-details .rows")
    assert page.texts("#feed-details .rows b") == ["north", "south"]


def test_a_sink_resends_what_it_could_not_deliver(web: Web, page: Page) -> None:
    page.open_shop()
    page.go("#/sinks", "#sinks a")
    page.wait_for_text("#sinks", "1 undeliverable")
    page.go("#/sink/hook", "#resend-failed")
    web.site.service["/hook"] = {}
    page.find("#resend-failed").click()
    page.wait_for_text("#resent", "1 record will be sent again")
    until(lambda: web.status()["sinks"]["hook"]["undeliverable"] == 0, "the delivery")
    page.find("#since").send_keys("soon\n")
    page.wait_for_text("#notice", "since")


def test_a_node_shows_what_it_holds(page: Page) -> None:
    page.open_shop()
    page.go("#/flow", "#graph svg")
    page.wait_for_text("#graph [href='#/records/digest']", "holds 1")


def test_no_edge_of_a_tangled_graph_crosses_a_node(page: Page) -> None:
    chance = random.Random(7)
    names = [f"feed{number}" for number in range(6)]
    feeds = {name: {"plugin": "timer", "every": "1h"} for name in names}
    streams = {}
    for number in range(12):
        streams[f"stream{number}"] = {"merge": chance.sample(names, 2)}
        names.append(f"stream{number}")
    sinks = {"page": {"type": "web", "listen": "LISTEN", "from": names[:6]}}
    page.open(json.dumps({"feeds": feeds, "streams": streams, "sinks": sinks}), 6)
    page.go("#/flow", "#graph svg")
    crossings, edges = page.browser.execute_script("""
        const boxes = [...document.querySelectorAll('#graph rect')].map(box => box.getBoundingClientRect());
        const paths = [...document.querySelectorAll('#graph path')];
        const points = paths.flatMap(path => Array.from({length: 101}, (_, step) =>
          path.getPointAtLength(path.getTotalLength() * step / 100).matrixTransform(path.getScreenCTM())));
        const isInside = ({x, y}) => boxes.some(b => x > b.left + 2 && x < b.right - 2 && y > b.top && y < b.bottom);
        return [points.filter(isInside).length, paths.length];
    """)
    assert edges > 30
    assert crossings == 0


def test_fetched_text_stays_text(page: Page) -> None:
    page.open()
    page.web.ask("/set", JSON, '{"input": "city", "value": "hostile"}')
    until(lambda: page.titles()[0] == HOSTILE, "the hostile record")
    page.find("article summary").click()
    page.wait_for_text("article pre", "hostile")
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


def test_every_view_fits_phones_and_desktops_in_light_and_dark_and_passes_axe(page: Page) -> None:
    page.open_shop()
    page.change_price(7)
    page.change_price(6.5, notes="Grassy\nFresh")
    page.browser.execute_script((files("axe_core_python") / "axe.min.js").read_text())
    views = {
        "records": "article img",
        "records/teas": "article del",
        "flow": "#graph svg",
        "feeds": "#feeds a",
        "feed/branches": "#feed-details table",
        "sinks": "#sinks a",
        "sink/hook": "#resend-failed",
    }
    backgrounds = set()
    for (view, awaited), (scheme, width) in itertools.product(
        views.items(), itertools.product(["light", "dark"], [1280, 375])
    ):
        page.resize(width, 800, scheme)
        page.go(f"#/{view}", "main")
        page.find(awaited)
        if view == "records/teas" and not page.texts("article.open"):
            page.wait_for_cards(4)
            page.find("article summary").click()
            page.find("article figure")
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= width
        violations = page.browser.execute_script("return axe.run({preload: false}).then(found => found.violations)")
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], (view, scheme, width)
        backgrounds.add(page.find("body").value_of_css_property("background-color"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.browser.save_screenshot(f"{folder}/{view.replace('/', '-')}-{scheme}-{width}.png")
    assert len(backgrounds) == 2
