"""`why`, `status NAME` and `check --state`, which explain the state and never change it."""

import re
import shutil
from pathlib import Path
from typing import Any

from harness import ROOT, Reply, Service, Site, column

SHOP = """
    feeds:
      offers:
        plugin: http
        filter: .data.price > 0
        diff: true
        with: {url: "$URL/offers"}
    streams:
      cheap: {from: offers, steps: [{filter: .data.price < 50}]}
      digest: {from: cheap, steps: [{collect: {count: 10}}]}
    sinks:
      chat: {type: stdout, from: [cheap, digest]}
"""


def why(site: Site, *arguments: str) -> Any:
    return site.call("why", *arguments, "--json").records[0]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_why_tells_where_an_item_stops_and_leaves_it_for_the_next_poll(site: Site, service: Service) -> None:
    site.configure(SHOP)
    service["/offers"] = [{"id": "bike", "price": 120}, {"id": "sofa", "price": 300}, {"id": "gift", "price": 0}]
    site.once()
    before = contents(site.folder / ".scheduler")
    service.replies["/offers"].body[0]["price"] = 40
    assert why(site, "offers", "bike") == {
        "feed": "offers",
        "id": "bike",
        "verdict": "changed",
        "diff": [{"path": "data.price", "from": 120, "to": 40}],
        "streams": {"cheap": {"verdict": "passes", "step": None}, "digest": {"verdict": "held", "step": "collect"}},
        "sinks": ["chat"],
        "notes": [],
    }
    assert re.search(r"unchanged.*\nstream +cheap +dropped by filter\n", site.call("why", "offers", "sofa").out)
    assert ".data.price > 0" in site.call("why", "offers", "gift").out
    assert "3 items, with ids such as 'bike'" in site.call("why", "offers", "bicycle").out
    assert contents(site.folder / ".scheduler") == before
    assert column(site.once(), "id") == ["bike"]


def test_why_names_a_pause_an_emit_and_a_value(site: Site, service: Service) -> None:
    site.configure("""
        feeds:
          shops: {plugin: http, forEach: [north, south], emit: [added], with: {url: "$URL/{{ $each }}"}}
    """)
    service["/north"] = service["/south"] = [{"id": 1, "price": 1}]
    site.once()
    site.call("pause", "shops")
    service["/south"] = [{"id": 1, "price": 2}]
    answer = why(site, "shops", "1")
    assert (answer["verdict"], answer["each"], answer["sinks"]) == ("changed", "south", [])
    assert answer["notes"] == ["the feed is paused", "the feed's `emit` leaves out changed items"]
    service.requests.clear()
    assert (why(site, "shops", "1", "--each", "north")["verdict"], service.requests) == ("unchanged", ["/north"])
    assert "did you mean 'north'?" in site.call("why", "shops", "1", "--each", "nroth", status=2).err
    assert "did you mean 'shops'?" in site.call("why", "shosp", "1", status=2).err


def test_why_gives_no_verdict_if_the_poll_fails(site: Site) -> None:
    site.configure(SHOP)
    assert "no such page" in site.call("why", "offers", "bike", status=1).err
    assert site.files == ["plugins.yaml"]


def test_the_status_of_a_feed_lists_its_polls_while_nothing_runs(site: Site, service: Service) -> None:
    site.configure(SHOP)
    service["/offers"] = [{"id": "bike", "price": 20}]
    site.once()
    service["/offers"] = Reply({"message": "closed for good"}, 404)
    site.call("run", "--once", status=1)
    assert re.search(r" ok +1 +1 +1 .*\n.* failed .*closed for good", site.call("status", "offers").out)
    site.start()
    assert re.search(r"^digest +collect +1 +0$", site.call("status").out, re.MULTILINE)


def test_check_state_tells_what_an_edit_costs(site: Site, service: Service) -> None:
    site.configure(SHOP)
    service["/offers"] = [{"id": "lamp", "price": 15}]
    site.once()
    before = contents(site.folder / ".scheduler")
    assert "keeps all" in site.call("check", "--state").out
    site.configure('feeds: {deals: {plugin: http, with: {url: "$URL/offers"}}}')
    effects = site.call("check", "--state", "--json", status=1).records[0]["effects"]
    assert {(effect["name"], effect["effect"]) for effect in effects} >= {
        ("offers", "forgotten"),
        ("deals", "anew"),
        ("digest", "dropped"),
    }
    assert "was: offers" in site.call("check", "--state", status=1).out
    assert contents(site.folder / ".scheduler") == before


def test_a_state_of_an_earlier_format_is_read_and_not_migrated(site: Site) -> None:
    shutil.copytree(ROOT / "Tests/EndToEnd/states/format-1", site.folder, dirs_exist_ok=True)
    before = contents(site.folder / "state")
    assert site.call("check", "--state", "--json").records[0]["effects"] == []
    assert site.call("history").records
    assert contents(site.folder / "state") == before
