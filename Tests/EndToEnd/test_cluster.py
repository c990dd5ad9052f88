"""Several nodes on one PostgreSQL: faults under load, budgets, orders, sinks, updates, and moving from one machine."""

import signal
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pytest
from database import Server, temporary_server
from harness import Record, Reply, Site, column, until
from nodes import BUCKETS, Cluster, Counter, Node, Request, counting, plain, wait_until_even

FILE = "out: {type: file, path: out.ndjson}"
HOOK = 'hook: {type: webhook, url: "$URL/hook"}'


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    with temporary_server() as server:
        yield server


@pytest.fixture
def cluster(site: Site, server: Server) -> Iterator[Cluster]:
    server.start()
    server.empty()
    with Counter() as service:
        yield Cluster(site, service, server.url)
        service.shutdown()
    for running in site.started:
        assert server.password not in running.output.err + running.output.out


def feeds(*entries: str) -> str:
    return f"feeds: {{{', '.join(entries)}}}"


def paths(requests: list[Request]) -> list[str]:
    return sorted(request.path for request in requests)


def wait_for_polls(cluster: Cluster, count: int, since: float, prefix: str = "/") -> float:
    """Waits until so many feeds have been polled, and says how long after `since` that was."""
    until(lambda: len(set(paths(cluster.service.requests(prefix, since)))) >= count, f"polls of {count} feeds")
    return time.monotonic() - since


def wait_for_lines(node: Node, count: int, name: str = "out.ndjson") -> list[Record]:
    until(lambda: len(node.lines(name)) >= count, f"{count} lines in {node.folder / name}")
    return node.lines(name)


def wait_for_status(node: Node, feed: str, **figures: int) -> None:
    until(lambda: figures.items() <= node.ask("status")["feeds"].get(feed, {}).items(), f"{figures} of {feed}")


def stop_counting(cluster: Cluster) -> range:
    """Gives the numbers that each counting feed will have given in the end."""
    cluster.service.finish()
    return range(1, cluster.service.limit + 1)


def assert_counted(records: list[Record], values: int, numbers: range) -> None:
    """Each value of a counting feed gave each number once, in order."""
    given: dict[str, list[int]] = {}
    for record in records:
        given.setdefault(record["each"], []).append(int(record["id"]))
    assert list(given.values()) == [list(numbers)] * values


# Faults


def test_no_record_is_lost_or_repeated_through_a_kill_a_freeze_and_a_database_crash(
    cluster: Cluster, server: Server
) -> None:
    # Each of these feeds is a unit with its stream, and there are enough for every node to hold some.
    units = [f"u{number}" for number in range(12)]
    steps = (
        "[{delay: 100ms}, {scan: {initial: 0, next: $state + 1}},"
        ' {flatMap: {plugin: http, maxConcurrent: 1, into: more, with: {url: "$URL/more/{{ .id }}"}}}]'
    )
    cluster.configure(
        feeds(counting(30, "250ms"), *(counting(1, "250ms", unit) for unit in units)),
        f"streams: {{{', '.join(f'{unit}s: {{from: {unit}, steps: {steps}}}' for unit in units)}}}",
        sinks=FILE,
    )
    cluster.service.limit = 0
    killed, frozen, steady = cluster.start_all(3)
    cluster.service.limit = 1_000_000
    with steady.client() as client:
        client.ask("subscribe", after=0)
        records = client.take(200)

        killed.running.stop(signal.SIGKILL)
        frozen.running.process.send_signal(signal.SIGSTOP)
        began = time.monotonic()
        until(lambda: steady.buckets == BUCKETS, "the takeover")
        wait_for_polls(cluster, 42, time.monotonic(), "/count/")
        assert time.monotonic() - began < 15
        frozen.running.process.send_signal(signal.SIGCONT)
        nodes = [cluster.start("node0"), frozen, steady]
        frozen.running.wait_for_log("other nodes have taken over")
        wait_until_even(*nodes)
        wait_for_polls(cluster, 42, time.monotonic(), "/count/")

        server.crash()
        for node in nodes:
            node.running.wait_for_log("polling is paused")
        server.start()
        for node in nodes:
            node.running.wait_for_log("polling goes on")
        wait_for_polls(cluster, 42, time.monotonic(), "/count/")
        numbers = stop_counting(cluster)
        records += client.take(42 * len(numbers) - len(records))

    assert column(records, "seq") == list(range(1, steady.ask("status")["head"] + 1))
    assert_counted([record for record in records if record["stream"] == "a"], 30, numbers)
    for unit in units:
        held = [record["data"] for record in records if record["feed"] == unit]
        assert [(data["id"], data["state"], column(data["more"], "id")) for data in held] == [
            (number, number, [f"/more/{number}"]) for number in numbers
        ]
    for node in nodes:
        assert wait_for_lines(node, len(records)) == records
        assert node.log.count("polling is paused") == 1
    with frozen.client() as client:
        client.ask("subscribe", after=0)
        assert client.take(len(records)) == records


def test_a_node_that_thaws_does_not_poll_what_others_have_taken(cluster: Cluster) -> None:
    cluster.configure(feeds(counting(20, "6s")))
    frozen, steady = cluster.start_all(2)
    wait_for_status(steady, "a", polls=20)
    frozen.running.process.send_signal(signal.SIGSTOP)
    wait_for_status(steady, "a", polls=40)
    thawed = time.monotonic()
    frozen.running.process.send_signal(signal.SIGCONT)
    frozen.running.wait_for_log("other nodes have taken over")
    wait_until_even(frozen, steady)
    assert [request for request in cluster.service.requests(since=thawed) if request.query["after"] == "1"] == []


def test_a_node_waits_for_a_database_that_is_away_and_says_so_once(cluster: Cluster, server: Server) -> None:
    cluster.configure(feeds(plain(3, "1h")), "inputs: {x: 1}", sinks=FILE)
    server.crash()
    path = cluster.save("node")
    assert server.password not in (refusal := cluster.site.call("run", "--once", "-c", path, status=1).err)
    assert f"127.0.0.1:{server.port}" in refusal
    node = Node(path.parent, cluster.site.spawn("scheduler", "run", "-c", path))
    node.running.wait_for_log("waiting for the database")
    assert cluster.service.log == []
    server.start()
    assert len(wait_for_lines(node, 3)) == 3
    assert node.log.count("waiting for the database") == 1

    server.crash()
    node.running.wait_for_log("polling is paused")
    assert node.ask("set", input="x", value=2)["op"] == "error"
    assert node.running.stop() == 0


def test_a_wrong_password_is_not_shown(cluster: Cluster, server: Server) -> None:
    cluster.configure(feeds(plain(1, "1h")))
    cluster.site.environment["DATABASE"] = cluster.site.environment["DATABASE"].replace(server.password, "not-right")
    message = cluster.site.call("run", "--once", "-c", cluster.save("node"), status=1).err
    assert "password authentication failed" in message
    assert "not-right" not in message


# Sharing the work


def test_each_feed_is_polled_once_a_turn_and_a_clean_stop_hands_over_at_once(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(60, "500ms")))
    nodes = cluster.start_all(3)
    began = time.monotonic()
    until(lambda: len(cluster.service.requests(since=began)) >= 240, "four turns")
    turns = (time.monotonic() - began) / 0.5
    polled = paths(cluster.service.requests(since=began))
    assert len(set(polled)) == 60
    assert max(map(polled.count, polled)) <= turns + 2

    status = nodes[0].ask("status")["nodes"]
    assert [int(label.split(":")[1]) for label in status] == [node.running.process.pid for node in nodes]
    assert sum(node["feeds"] for node in status.values()) == 60
    assert all(node["feeds"] > 0 for node in status.values())
    table = cluster.site.call("status", "--socket", nodes[1].folder / "bus.sock").out
    assert all(word in table for word in ["NODE", "BUCKETS", *status])

    for node in nodes[:2]:
        assert node.running.stop() == 0
    # A lease that ran out would take 7 s or more.
    assert wait_for_polls(cluster, 60, time.monotonic()) < 4


def test_a_rate_and_a_quota_hold_for_all_nodes_together(cluster: Cluster) -> None:
    cluster.configure(
        "budgets: {http: {rate: 20/s, quota: 50/1h}}",
        feeds(plain(80, "1h").replace("every: 1h", "cron: '@yearly'")),
    )
    nodes = cluster.start_all(3)
    assert nodes[0].ask("fetch", feed="a")["op"] == "ok"
    wait_for_status(nodes[1], "a", polls=80, failures=30)
    times = sorted(request.at for request in cluster.service.log)
    assert len(times) == 50
    assert min(later - earlier for earlier, later in zip(times, times[20:], strict=False)) > 0.6


def test_retry_after_holds_every_node(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(30, "1h"), plain(1, "1h", "busy")))
    nodes = cluster.start_all(3)
    wait_for_status(nodes[0], "a", polls=30)
    wait_for_status(nodes[0], "busy", polls=1)
    cluster.service.answer = lambda _: Reply({}, 429, headers={"Retry-After": "600"})
    began = time.monotonic()
    nodes[0].ask("fetch", feed="busy")
    wait_for_status(nodes[0], "busy", failures=1)
    nodes[0].ask("fetch", feed="a")
    wait_for_status(nodes[0], "a", failures=30)
    assert paths(cluster.service.requests(since=began)) == ["/busy/0"]


# Orders


def test_any_node_takes_set_and_fetch_and_a_consumer_resumes_on_another(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(9, "1h")), "inputs: {x: 0, y: 0}", "streams: {both: {combineLatest: [x, y]}}")
    nodes = cluster.start_all(3)
    wait_for_status(nodes[0], "a", polls=9)
    for number, node in enumerate(nodes):
        with node.client() as client:
            client.ask("subscribe", consumer="mine", **{"from": ["both"]})
            assert client.ask("set", input="x", value=number + 1)["op"] == "ok"
            records = client.take(2)
            assert column(records, "data") == [{"x": number, "y": 0}, {"x": number + 1, "y": 0}]
            assert client.ask("ack", seq=records[0]["seq"])["op"] == "ok"
        began = time.monotonic()
        assert node.ask("fetch", feed="a")["op"] == "ok"
        wait_for_status(nodes[0], "a", polls=9 * (number + 2))
        assert len(cluster.service.requests(since=began)) == 9

    # A node that comes later sees that the fetch has been done.
    nodes.append(cluster.start("late"))
    wait_until_even(*nodes)
    nodes[-1].ask("fetch", feed="a", each=4)
    wait_for_status(nodes[0], "a", polls=37)
    assert paths(cluster.service.requests(since=began)) == sorted([f"/a/{each}" for each in [*range(9), 4]])


def test_orders_wait_while_a_node_is_joining_and_a_webhook_finds_a_new_deliverer(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(9, "1h")), "inputs: {x: 0}", sinks='hook: {type: webhook, url: "$URL/hook", from: x}')
    first = cluster.start("first")
    until(lambda: first.ask("status")["sinks"]["hook"]["seq"] == 10, "the first polls and the delivery")
    first.running.stop(signal.SIGKILL)
    began = time.monotonic()
    second = cluster.start("second")
    assert second.ask("fetch", feed="a")["op"] == "ok"
    assert second.ask("set", input="x", value=1)["op"] == "ok"
    assert second.buckets == 0
    assert wait_for_polls(cluster, 10, began) < 15
    assert len(cluster.service.requests("/a/", began)) == 9
    assert [request.body["data"] for request in cluster.service.requests("/hook")] == [{"x": 0}, {"x": 1}]


def test_a_webhook_gets_each_record_once_and_in_order_as_nodes_stop(cluster: Cluster) -> None:
    cluster.configure(feeds(counting(6, "100ms")), sinks=HOOK)
    nodes = cluster.start_all(3)
    for node in nodes[:2]:
        assert node.running.stop() == 0
        wait_for_polls(cluster, 1, time.monotonic(), "/hook")
    numbers = stop_counting(cluster)
    until(lambda: len(cluster.service.requests("/hook")) >= 6 * len(numbers), "every delivery")
    records = [request.body for request in cluster.service.requests("/hook")]
    assert all(earlier < later for earlier, later in pairwise(column(records, "seq")))
    assert_counted(records, 6, numbers)


# Updates


def test_a_rolling_update_and_a_reload_lose_and_repeat_nothing(cluster: Cluster) -> None:
    sinks = "out: {type: file, path: out.ndjson, from: a}"
    cluster.configure(feeds(counting(10, "100ms")), sinks=sinks)
    cluster.service.limit = 0
    old, other = cluster.start_all(2)
    cluster.service.limit = 1_000_000
    wait_for_lines(old, 20)
    # The new stream joins all values into one unit, so the two configurations cut the work differently.
    total = "streams: {total: {from: a, steps: [{scan: {initial: 0, next: $state + 1}}]}}"
    cluster.configure(feeds(counting(10, "100ms")), total, sinks=sinks)
    assert other.running.stop() == 0
    new = cluster.start("node1")
    old.running.wait_for_log("stands by")
    until(lambda: new.buckets == BUCKETS and old.buckets == 0, "the new node to take over")
    assert "stands by" in until(lambda: old.ask("status")["paused"], "the reason")
    wait_for_polls(cluster, 10, time.monotonic())

    cluster.save("node0")
    old.running.wait_for_log("reloaded")
    wait_until_even(old, new)
    assert "stands by" not in new.log
    wait_for_polls(cluster, 10, time.monotonic())
    numbers = stop_counting(cluster)
    with old.client() as client:
        client.ask("subscribe", after=0, **{"from": ["total"]})
        for node in (old, new):
            assert_counted(wait_for_lines(node, 10 * len(numbers)), 10, numbers)
        assert [record["data"]["state"] for record in client.take(10)] == list(range(1, 11))


def test_an_old_node_works_again_when_the_new_one_is_gone(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(5, "100ms")))
    old = cluster.start("old")
    until(lambda: old.buckets == BUCKETS, "the old node to work")
    cluster.configure(feeds(plain(5, "100ms", "b")))
    new = cluster.start("new")
    wait_for_polls(cluster, 5, 0, "/b/")
    assert new.running.stop() == 0
    stopped = time.monotonic()
    wait_for_polls(cluster, 5, stopped, "/a/")
    first_new = cluster.service.requests("/b/")[0].at
    assert not [request for request in cluster.service.requests("/a/", first_new + 0.5) if request.at < stopped]


def test_a_sink_of_one_node_alone_gets_the_records_of_all(cluster: Cluster) -> None:
    parts = feeds(counting(20, "100ms")), "streams: {none: {from: a, steps: [{filter: 'false'}]}}"
    cluster.service.limit = 0
    cluster.configure(*parts)
    first = cluster.start("first")
    cluster.configure(*parts, sinks="out: {type: file, path: out.ndjson, from: a}")
    second = cluster.start("second")
    wait_until_even(first, second)
    cluster.service.limit = 3
    assert_counted(wait_for_lines(second, 60), 20, range(1, 4))


# Commands


def test_run_once_works_alone_and_is_refused_beside_a_node(cluster: Cluster) -> None:
    cluster.configure(feeds(counting(5, "1h")), sinks="out: {type: stdout}")
    path = cluster.save("once")
    for number in (1, 2):
        assert_counted(cluster.site.once("-c", path), 5, range(number, number + 1))
    wait_until_even(cluster.start("node"))
    assert "other nodes are running" in cluster.site.call("run", "--once", "-c", path, status=1).err
    assert "stop them first" in cluster.site.call("reset", "a", "-c", path, status=1).err


def test_migrate_repeats_no_record_and_keeps_backlogs_consumers_and_quotas(cluster: Cluster) -> None:
    parts = feeds(plain(4, "1h")), "inputs: {x: 0}", "budgets: {http: {quota: 100/1d}}"
    sinks = f"{FILE}, {HOOK}, late: {{type: file, path: blocked/late.ndjson}}, print: {{type: stdout}}"
    cluster.configure(*parts, sinks=sinks, state="{path: .scheduler}")
    obstacle = cluster.site.write("node/blocked", "a file where a folder should be")
    alone = cluster.start("node")
    records = wait_for_lines(alone, 4)
    until(lambda: alone.ask("status")["sinks"]["hook"]["lag"] == 0, "the deliveries")
    with alone.client() as client:
        client.ask("subscribe", consumer="mine")
        client.ask("ack", seq=records[1]["seq"])
        client.ask("set", input="x", value=7)
    cluster.configure(*parts, sinks=sinks)
    path = cluster.site.write("node/next.yaml", cluster.text)
    assert "in use" in cluster.site.call("migrate", "-c", path, status=1).err
    assert alone.running.stop() == 0
    obstacle.unlink()

    assert "up to seq 4" in cluster.site.call("migrate", "-c", path).err
    assert "already has a state" in cluster.site.call("migrate", "-c", path, status=1).err
    cluster.service.answer = lambda request: Reply([{"id": request.path}, {"id": "new"}])
    other = cluster.start("other")
    status = until(lambda: (reply := other.ask("status"))["inputs"] and reply, "the other node to work")
    assert (status["inputs"], status["budgets"]["http"]["used"]) == ({"x": 7}, 4)
    other.ask("fetch", feed="a")
    new = wait_for_lines(other, 4)
    assert (column(new, "id"), column(new, "seq")) == (["new"] * 4, [5, 6, 7, 8])

    node = cluster.start("node")
    assert wait_for_lines(node, 8) == wait_for_lines(node, 8, "blocked/late.ndjson") == records + new
    assert node.running.wait_for_records(4) == new
    until(lambda: len(cluster.service.requests("/hook")) >= 8, "the deliveries")
    assert [request.body for request in cluster.service.requests("/hook")] == records + new
    with other.client() as client:
        client.ask("subscribe", consumer="mine")
        assert client.take(6) == records[2:] + new


def test_migrate_needs_a_state_and_a_database(cluster: Cluster) -> None:
    cluster.configure(feeds(plain(1, "1h")))
    assert "no state in elsewhere" in cluster.site.call("migrate", "elsewhere", "-c", cluster.save("a"), status=2).err
    assert "elsewhere" not in cluster.site.files
    cluster.configure(feeds(plain(1, "1h")), state="{path: .scheduler}")
    assert "state: {url:" in cluster.site.call("migrate", "-c", cluster.save("a"), status=2).err


# Standbys


@pytest.fixture
def standby(cluster: Cluster, server: Server) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="scheduler-postgres-") as folder:
        standby = Server(Path(folder), primary=server)
        standby.start()
        yield standby
        standby.crash()


def test_a_standby_alone_is_refused_with_the_reason(cluster: Cluster, standby: Server) -> None:
    cluster.site.environment["DATABASE"] = standby.url + "?target_session_attrs=any"
    cluster.configure(feeds(plain(1, "1h")))
    assert "name the primary" in cluster.site.call("run", "--once", "-c", cluster.save("node"), status=1).err
    assert not cluster.service.log


def test_a_node_finds_the_primary_among_its_hosts_also_after_a_failover(
    cluster: Cluster, server: Server, standby: Server
) -> None:
    cluster.site.environment["DATABASE"] = server.url.replace("@", f"@127.0.0.1:{standby.port},")
    cluster.configure(feeds(plain(1, "100ms")), sinks=FILE)
    node = cluster.start("node")
    wait_for_lines(node, 1)
    server.crash()
    node.running.wait_for_log("polling is paused")
    standby.promote()
    cluster.service.answer = lambda _: Reply([{"id": "after"}])
    until(lambda: "after" in column(node.lines(), "id"), "a record from the new primary")
