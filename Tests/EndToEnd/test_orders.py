"""`pause`, `resume` and `resend`, given to a running program and stored for the next run."""

import json
from collections.abc import Iterator

import pytest
from database import Server, temporary_server
from harness import Reply, Service, Site, column, until

CONFIGURATION = """
    feeds:
      posts: {plugin: http, every: 1h, with: {url: "$URL/posts"}}
    sinks:
      hook: {type: webhook, url: "$URL/hook"}
      out: {type: file, path: out.ndjson}
      bus: {type: socket, path: bus.sock}
"""


@pytest.fixture(autouse=True)
def configured(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": 1}, {"id": 2}]
    service["/hook"] = {}
    site.configure(CONFIGURATION)


@pytest.fixture
def database() -> Iterator[Server]:
    with temporary_server() as server:
        server.start()
        yield server


def test_orders_wait_for_the_next_run(site: Site, service: Service) -> None:
    assert site.call("pause", "posts", "--json").records == [{"feed": "posts", "paused": True}]
    site.once()
    assert (service.requests, site.call("status", "posts", "--json").records[0]["state"]) == ([], "paused")
    site.call("resume", "posts")
    site.call("pause", "hook")
    site.once()
    assert service.posted == []
    site.call("resume", "hook")
    site.once()
    assert "1 record again in the next run" in site.call("resend", "hook", "--after", "1").err
    site.once()
    assert column(service.posted, "id") == ["1", "2", "2"]
    assert len((site.folder / "out.ndjson").read_text().splitlines()) == 2


def test_a_running_program_obeys_at_once(site: Site, service: Service) -> None:
    service["/hook"] = Reply({}, 422)
    site.start()
    until(lambda: site.status()["sinks"]["hook"]["undeliverable"] == 2, "both to be given up")
    site.call("pause", "posts")
    assert site.status()["feeds"]["posts"]["state"] == "paused"
    assert "resume" in site.call("fetch", "posts", status=2).err
    site.call("resume", "posts", "--socket", "bus.sock")
    assert site.status()["feeds"]["posts"]["state"] == "ok"
    service["/hook"] = {}
    service.posted.clear()
    assert "hook gets 2 records again" in site.on_terminal("scheduler", "resend", "hook", "--failed")
    assert column(service.posted, "id") == ["1", "2"]
    assert site.call("resend", "hook", "--since", "1h", "--json").records == [{"sink": "hook", "records": 2}]
    until(lambda: len(service.posted) == 4, "the second repeat")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("pause psots", "there is no feed or sink 'psots'; did you mean 'posts'?"),
        ("pause posts --sink", "there is no sink 'posts'"),
        ("pause twin", "'twin' is both a feed and a sink; add --feed or --sink"),
        ("resume twin --feed", "the feed 'twin' has `paused: true` in the configuration"),
        ("pause bus", "the sink 'bus' serves clients"),
        ("resend twni --failed", "there is no sink 'twni'; did you mean 'twin'?"),
        ("resend twin", "exactly one of"),
        ("resend twin --after 7", "seq 7 is past the newest record, 0"),
        ("resend twin --since lately", "since takes a duration"),
    ],
)
def test_a_wrong_order_says_what_is_wrong(site: Site, call: str, message: str) -> None:
    site.configure("""
        feeds: {posts: {plugin: timer}, twin: {plugin: timer, paused: true}}
        sinks: {twin: {type: stdout}, bus: {type: socket, path: bus.sock}}
    """)
    assert message in site.call(*call.split(), status=2).err


def test_a_sink_can_be_filled_right_after_it_was_added(site: Site, service: Service) -> None:
    site.start()
    until(lambda: len(service.posted) == 2, "the deliveries")
    site.configure(CONFIGURATION + '      second: {type: webhook, url: "$URL/hook"}')
    site.call("resend", "second", "--after", "0")
    until(lambda: len(service.posted) == 4, "the new sink's deliveries")


def test_orders_keep_no_run_from_starting(site: Site) -> None:
    loop = "while [ ! -e enough ]; do scheduler pause hook && scheduler resume hook || exit 1; done"
    orders = site.spawn("sh", "-c", loop)
    for _ in range(10):
        site.once()
    site.write("enough", "")
    assert orders.process.wait() == 0, orders.output.err


def test_on_postgres_an_order_reaches_other_nodes_and_a_backup_is_a_folder(
    site: Site, service: Service, database: Server
) -> None:
    shared = CONFIGURATION + f"    state: {{url: {json.dumps(database.url)}}}"
    site.configure(shared)
    site.write("elsewhere/plugins.yaml", shared)
    running = site.start()
    until(lambda: len(service.posted) == 2, "the deliveries")
    for name, kind in (("posts", "feeds"), ("out", "sinks")):
        site.call("pause", name, "-c", "elsewhere/plugins.yaml")
        until(lambda: site.status()[kind][name]["state"] == "paused", "the pause")  # noqa: B023
    site.call("resume", "posts")
    service["/posts"] = [{"id": 3}]
    site.call("fetch", "posts")
    until(lambda: len(service.posted) == 3, "the third delivery")
    running.stop()
    site.call("backup", "copy")
    site.configure(CONFIGURATION + "    state: {path: copy}")
    site.call("resume", "out")
    site.once()
    saved = [json.loads(line) for line in (site.folder / "out.ndjson").read_text().splitlines()]
    assert column(saved, "id") == column(service.posted, "id") == ["1", "2", "3"]
