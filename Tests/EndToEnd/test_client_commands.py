"""`tail`, `set`, `fetch` and `status`, against a running program."""

import re
import resource

import pytest
from harness import PATIENCE, Running, Service, Site, column, until


@pytest.fixture
def running(site: Site, service: Service) -> Running:
    """A program that has polled each feed once."""
    service["/posts"] = [{"id": n, "title": f"Post {n}"} for n in (1, 2, 3)]
    service["/a"] = service["/b"] = []
    site.configure("""
        defaults: {every: 1h}
        budgets: {http: {quota: 1000/day}}
        inputs: {city: null}
        feeds:
          posts: {plugin: http, with: {url: "$URL/posts"}}
          many: {plugin: http, forEach: [a, b], with: {url: "$URL/{{ $each }}"}}
          gone: {plugin: http, with: {url: "$URL/gone"}}
        sinks:
          bus: {type: socket, path: scheduler.sock, from: [posts, city, errors]}
    """)
    running = site.start()
    until(lambda: sum(feed["polls"] for feed in site.status()["feeds"].values()) == 4, "the first polls")
    return running


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["--after", "0"], ["1", "2", "3"]),
        (["--last", "1"], ["3"]),
        (["--after", "0", "--filter", '.id != "2"'], ["1", "3"]),
    ],
)
def test_tail_starts_where_it_is_told_and_ends_with_the_program(
    site: Site, running: Running, flags: list[str], ids: list[str]
) -> None:
    tail = site.spawn("scheduler", "tail", "--from", "posts", *flags)
    tail.wait_for_records(len(ids))
    running.stop()
    tail.process.wait(PATIENCE)
    assert column(tail.output.records, "id") == ids


@pytest.mark.usefixtures("running")
def test_set_takes_json_where_it_is_json_and_otherwise_text(site: Site) -> None:
    for value in ("San José", "-3.5", '{"lat": 60}', '"12"', "01234"):
        site.call("set", "city", value)
    records = site.spawn("scheduler", "tail", "--after", "0", "--from", "city").wait_for_records(5)
    assert [record["data"]["city"] for record in records] == ["San José", -3.5, {"lat": 60}, "12", "01234"]


@pytest.mark.usefixtures("running")
def test_fetch_polls_a_feed_now(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": 4}]
    site.call("fetch", "posts")
    assert site.spawn("scheduler", "tail", "--after", "0", "--from", "posts").wait_for_records(4)[3]["id"] == "4"


@pytest.mark.usefixtures("running")
def test_fetch_polls_one_value_alone(site: Site, service: Service) -> None:
    service.requests.clear()
    site.call("fetch", "many", "--each", "b")
    until(lambda: site.status()["feeds"]["many"]["polls"] > 2, "the poll")
    assert service.requests == ["/b"]


@pytest.mark.usefixtures("running")
def test_a_name_that_the_program_does_not_know_is_a_wrong_call(site: Site) -> None:
    assert "'city'" in site.call("set", "ctiy", "Oslo", status=2).err
    assert "'posts'" in site.call("fetch", "psots", status=2).err
    assert "psots" in site.call("tail", "--from", "psots", status=2).err


@pytest.mark.usefixtures("running")
def test_status_shows_feeds_sinks_and_budgets(site: Site) -> None:
    table = site.call("status").out
    for row in (
        r"posts +ok +(now|\w+ ago) +in \w+ +1 +0 +3 +-",
        r"gone +failing .* 1 +1 +0 +.*no such page.*",
        r"bus +socket .*",
        r"http +- +1000/1d +4 +996",
    ):
        assert re.search(f"^{row}$", table, re.MULTILINE), table


@pytest.mark.usefixtures("running")
def test_status_has_colour_only_on_a_terminal_without_no_color(site: Site) -> None:
    assert "\x1b[31mgone" in site.on_terminal("scheduler", "status")
    assert "\x1b" not in site.call("status").out
    site.environment["NO_COLOR"] = "1"
    assert "\x1b" not in site.on_terminal("scheduler", "status")


@pytest.mark.usefixtures("running")
def test_status_names_each_failing_value(site: Site, service: Service) -> None:
    del service.replies["/b"]
    site.call("fetch", "many")
    until(lambda: site.status()["feeds"]["many"]["failing"] == 1, "the failure")
    for arguments in ([], ["many"]):
        assert re.search(r"^many +b +.*no such page", site.call("status", *arguments).out, re.MULTILINE)
    assert column(site.call("status", "many", "--json").records[0]["failing"], "each") == ["b"]
    assert "'many'" in site.call("status", "mnay", status=2).err


@pytest.mark.usefixtures("running")
def test_tail_says_when_it_is_ahead_of_the_journal(site: Site) -> None:
    tail = site.spawn("scheduler", "tail", "--from", "posts", "--after", "100")
    assert column(tail.wait_for_records(3), "id") == ["1", "2", "3"]
    assert "seq 100 is past the newest record" in tail.output.err


def test_set_on_a_full_disk_is_a_failure_and_no_wrong_call(site: Site, running: Running) -> None:
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    for _ in range(2):
        assert "state" in site.call("set", "city", "Oslo", status=1).err


def test_a_client_needs_none_of_the_keys_and_fails_when_nothing_runs(site: Site) -> None:
    site.configure("""
        feeds: {news: {plugin: newsapi, with: {apiKey: "${UNSET_KEY}", country: us, baseURL: $URL}}}
        sinks: {bus: {type: socket, path: scheduler.sock}}
    """)
    assert "scheduler.sock" in site.call("status", status=1).err
