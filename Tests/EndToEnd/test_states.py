"""A state that a release has stored opens, whole, in every later one. The folders in states/ are never made anew."""

import json
import shutil
import socket

import pytest
from harness import ROOT, Reply, Service, Site, column


@pytest.fixture
def stored(site: Site) -> Site:
    shutil.copytree(ROOT / "Tests/EndToEnd/states/format-1", site.folder, dirs_exist_ok=True)
    return site


def test_feeds_and_streams_go_on_from_format_1(stored: Site) -> None:
    records = stored.call("run", "--once", "--replay", "replies", status=1).records
    on = {name: [r for r in records if r["stream"] == name] for name in {r["stream"] for r in records}}
    assert sorted(on) == ["batches", "errors", "list", "log", "pairs", "placed", "titles", "total"]
    assert [(r["id"], r["change"], r["title"]) for r in on["list"]] == [
        ("2", "changed", "Three"),
        ("5", "added", "Five"),
        ("3", "removed", "Three"),
    ]
    assert on["list"][0]["previous"]["title"] == "Two"
    assert [r["id"] for r in on["log"]] == ["30"]
    assert [(r["data"]["list"]["id"], r["data"]["log"]["id"]) for r in on["pairs"]] == [("3", "30")]
    assert [r["data"]["city"] for r in on["placed"]] == ["Oslo"]
    assert [r["title"] for r in on["titles"]] == ["Five"]
    assert [r["data"]["state"] for r in on["total"]] == [60]
    assert [[item["id"] for item in r["data"]["items"]] for r in on["batches"]] == [["10", "20", "30"]]
    assert [r["data"]["count"] for r in on["errors"]] == [3]


def test_a_consumer_resumes_in_the_journal_of_format_1(stored: Site) -> None:
    stored.start("--replay", "replies")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(stored.folder / "bus.sock"))
        client.sendall(b'{"op":"subscribe","consumer":"mine"}\n')
        lines = map(json.loads, client.makefile("rb"))
        next(line for line in lines if line.get("op") == "subscribed")
        first = next(lines)
    assert (first["id"], first["change"], first["title"]) == ("3", "added", "Three")


ORIGIN = "http://127.0.0.1:9"
BLOG = """<rss version="2.0"><channel><title>Blog</title>
  <item><guid>http://example.com/1</guid><title>One</title><pubDate>Mon, 05 Jan 2026 08:00:00 GMT</pubDate></item>
  <item><link>https://example.com/2</link><title>Two</title></item>
  <item><title>Three</title><description>Neither a guid nor a link</description></item>
</channel></rss>"""


def serve_what_was_seen(site: Site, service: Service) -> None:
    """The feeds' addresses are part of the state, so the service stands in for them as a proxy."""
    site.environment["http_proxy"] = service.url
    service[f"{ORIGIN}/list"] = [{"id": id, "shelf": shelf} for id, shelf in [(1, "a"), (2, "b"), (3, "a")]]
    service[f"{ORIGIN}/blog"] = Reply(BLOG, content_type="application/rss+xml")
    service[f"{ORIGIN}/tickets?projectKey=PLATFORM&size=10"] = [{"id": "PLATFORM-1"}, {"id": 2, "in": "PLATFORM"}]
    service[f"{ORIGIN}/all"] = [{"id": 1}, {"id": 2}]
    service[f"{ORIGIN}/weather/Oslo"] = [{"id": "today"}]
    service[f"{ORIGIN}/log?after=20"] = [{"id": 20, "level": 2}, {"id": 30, "level": 2}, {"id": 40, "level": 3}]
    service[f"{ORIGIN}/hook"] = ""
    for id in (2, 3):
        service[f"{ORIGIN}/details/{id}"] = [{"id": f"d{id}"}]


def test_all_that_waited_in_format_1_is_done_once_and_nothing_seen_comes_again(site: Site, service: Service) -> None:
    shutil.copytree(ROOT / "Tests/EndToEnd/states/format-1-waiting", site.folder, dirs_exist_ok=True)
    serve_what_was_seen(site, service)
    records = site.once()
    on = {name: [r for r in records if r["stream"] == name] for name in column(records, "stream")}
    assert sorted(column(batch["data"]["items"], "id") for batch in on.pop("collected")) == [["1", "3"], ["2"]]
    assert sorted(column(on.pop("debounced"), "id")) == ["2", "3"]
    assert {name: column(found, "id") for name, found in on.items()} == {
        "log": ["30", "40"],
        "delayed": ["1", "2", "3"],
        "throttled": ["3"],
        "middle": ["30"],
        "steady": ["40"],
        "details": ["d2", "d3"],
    }
    archive = (site.folder / "out.ndjson").read_text().splitlines()
    assert [json.loads(line)["id"] for line in archive] == ["10", "20", "30", "40"]
    assert column(service.posted, "id") == ["10", "20", "30", "40"]
    assert "8ce2cf5d2ac9c58ada42cd6420a6a57c" in [headers["Idempotency-Key"] for headers in service.headers]
    assert "Bearer stored-access-token" in [headers["Authorization"] for headers in service.headers]

    service[f"{ORIGIN}/log?after=40"] = []
    site.configure((site.folder / "plugins.yaml").read_text().replace("unset: null", "unset: now"))
    assert [(r["stream"], r["id"]) for r in site.once()] == [("waiting", "1"), ("waiting", "2"), ("waiting", "3")]


def test_feeds_values_steps_and_pauses_go_on_from_format_2(site: Site) -> None:
    shutil.copytree(ROOT / "Tests/EndToEnd/states/format-2", site.folder, dirs_exist_ok=True)
    assert site.once() == []

    orders = json.loads((site.folder / "orders.json").read_text())
    site.write("orders.json", json.dumps([*orders, {"id": 3, "title": "Tea", "customer": "a", "price": 2}]))
    site.write("notes-a.json", '[{"id": "first"}, {"id": "second"}]')
    site.write("notes-b.json", "[]")
    site.write("customers.json", '[{"id": "a"}, {"id": "b"}]')
    records = site.once()
    on = {name: [r for r in records if r["stream"] == name] for name in column(records, "stream")}
    assert sorted(on) == ["alerts", "customers", "joined", "notes", "orders", "sums"]
    assert [column(on[name], "id") for name in ("orders", "customers", "notes")] == [["3"], ["b"], ["second"]]
    pairs = [(r["data"]["orders"]["id"], r["data"]["customers"]["id"]) for r in on["joined"]]
    assert sorted(pairs) == [("2", "b"), ("3", "a")]
    assert [r["data"]["window"]["sum"] for r in on["sums"]] == [11]
    assert [r["data"]["alert"]["state"] for r in on["alerts"]] == ["resolved"]
