"""Feeds spread over the nodes, and their records reach the node of a stream with state once and in order."""

import signal
import subprocess
import time
from collections.abc import Callable

import pytest
from database import Server
from harness import Record, Reply, column, until
from nodes import BUCKETS, Cluster, Node, counting, wait_until_even
from test_cluster import assert_counted, cluster, feeds, server, stop_counting, wait_for_lines, wait_for_polls

__all__ = ["cluster", "server"]

VALUES = 24
FEED = feeds(counting(VALUES, "100ms", "b"))
COUNT = "[{scan: {initial: 0, next: $state + 1}}]"
TOTAL = f"streams: {{total: {{from: b, steps: {COUNT}}}}}"
IS_QUEUED = """length(key) >= 24 and position('"fetchedAt"' in value) > 0"""
SINK = "out: {type: file, path: out.ndjson, from: total}"


def sql(server: Server, statement: str) -> str:
    return subprocess.run(
        ["psql", "-qXAt", server.url, "-c", statement], capture_output=True, check=True
    ).stdout.decode()


def queued_bytes(server: Server) -> int:
    return int(sql(server, f"select coalesce(sum(length(value)), 0) from scheduler_state where {IS_QUEUED}"))


def start_counting(cluster: Cluster, count: int) -> list[Node]:
    """Starts the nodes, and lets the feeds count once every sink has its place in the journal."""
    cluster.service.limit = 0
    nodes = cluster.start_all(count)
    cluster.service.limit = 1_000_000
    return nodes


def streams_node_first(nodes: list[Node]) -> list[Node]:
    """The stream must have a `print` step, which logs on the node that runs it."""
    owner = until(lambda: next((node for node in nodes if " total: " in node.log), None), "the stream's node")
    return [owner, *(node for node in nodes if node is not owner)]


def assert_totalled(records: list[Record], numbers: range) -> None:
    assert_counted(records, VALUES, numbers)
    assert [record["data"]["state"] for record in records] == list(range(1, len(records) + 1))


def test_records_arrive_once_and_in_order_through_joins_stops_and_kills(cluster: Cluster, server: Server) -> None:
    cluster.configure(FEED, TOTAL, sinks=SINK)
    nodes = start_counting(cluster, 3)
    until(lambda: all(node["feeds"] for node in nodes[0].ask("status")["nodes"].values()), "feeds on every node")
    # Each node goes in turn, so the stream's node is among them.
    for index, how in [(0, signal.SIGKILL), (1, signal.SIGTERM), (2, signal.SIGKILL), (0, signal.SIGTERM)]:
        wait_for_polls(cluster, VALUES, time.monotonic())
        nodes[index].running.stop(how)
        if how == signal.SIGKILL:
            # This spares the wait for its leases to run out.
            pid = nodes[index].running.process.pid
            sql(server, f"update scheduler_nodes set expires = now() where label like '%:{pid}'")
        wait_for_polls(cluster, VALUES, time.monotonic() + 0.2)
        nodes[index] = cluster.start(f"node{index}")
        wait_until_even(*nodes)
    # The last node empties the queue, and then does without it.
    for node in nodes[1:]:
        node.running.stop()
    until(lambda: nodes[0].buckets == BUCKETS, "the takeover")
    wait_for_polls(cluster, VALUES, time.monotonic())
    numbers = stop_counting(cluster)
    assert_totalled(wait_for_lines(nodes[0], VALUES * len(numbers)), numbers)
    assert queued_bytes(server) == 0


def test_a_node_that_works_alone_queues_nothing(cluster: Cluster, server: Server) -> None:
    cluster.configure(FEED, TOTAL, sinks=SINK)
    [node] = start_counting(cluster, 1)
    sql(server, f"alter table scheduler_state add constraint no_queue check (not ({IS_QUEUED}))")
    wait_for_lines(node, 5 * VALUES)
    assert "paused" not in node.log


def test_a_stream_with_state_gets_the_errors_of_every_node(cluster: Cluster) -> None:
    cluster.service.answer = lambda _: Reply({"message": "gone"}, 404)
    cluster.configure(FEED, f"streams: {{total: {{from: errors, steps: {COUNT}}}}}", sinks=SINK)
    nodes = cluster.start_all(2)
    until(lambda: all(node["feeds"] for node in nodes[0].ask("status")["nodes"].values()), "feeds on every node")
    known = len(nodes[0].lines())
    assert nodes[0].ask("fetch", feed="b")["op"] == "ok"
    until(lambda: len(set(column(nodes[0].lines()[known:], "each"))) == VALUES, "an error of each value")
    states = [record["data"]["state"] for record in nodes[0].lines()]
    assert states == list(range(1, len(states) + 1))


def test_feeds_wait_while_the_streams_node_takes_nothing(cluster: Cluster, server: Server) -> None:
    def answer(request) -> Reply:
        return Reply([{"id": int(request.query["after"]) + 1, "padding": "x" * 200_000}] * is_large)

    is_large = False
    cluster.configure(FEED, "streams: {total: {from: b, steps: [{distinct: {by: .each}}, print]}}", sinks=SINK)
    owner, sender = streams_node_first(start_counting(cluster, 2))
    cluster.service.answer = answer
    wait_for_polls(cluster, VALUES, time.monotonic())
    owner.running.process.send_signal(signal.SIGSTOP)
    is_large = True
    until(lambda: queued_bytes(server) >= 4 << 20, "a full queue")
    until(lambda: not cluster.service.requests(since=time.monotonic() - 1), "the polls to cease")
    # Each poll that was under way adds its page.
    assert queued_bytes(server) < (4 << 20) + VALUES * 201_000
    is_large = False
    owner.running.process.send_signal(signal.SIGCONT)
    wait_for_polls(cluster, VALUES, time.monotonic())
    until(lambda: queued_bytes(server) == 0, "an empty queue")
    assert sender.running.process.poll() is None


@pytest.fixture
def finish_under(cluster: Cluster, server: Server) -> Callable[..., tuple[list[Record], range]]:
    """Stops two nodes with records in the queue. The result runs configurations once each, and gives the output."""
    printing = "streams: {total: {from: b, steps: [{scan: {initial: 0, next: $state + 1}}, print]}}"
    cluster.configure(FEED, printing, sinks=SINK)
    owner, sender = streams_node_first(start_counting(cluster, 2))
    owner.running.stop(signal.SIGKILL)
    until(lambda: queued_bytes(server) > 10_000, "records in the queue")
    sender.running.stop()
    sql(server, "delete from scheduler_nodes")

    def finish(*configurations: list[str]) -> tuple[list[Record], range]:
        numbers = stop_counting(cluster)
        for parts in configurations:
            cluster.configure(*parts, sinks=SINK)
            cluster.site.call("run", "--once", "-c", cluster.save(sender.folder.name))
        assert queued_bytes(server) == 0
        return sender.lines(), numbers

    return finish


def test_a_single_round_takes_what_waits_before_it_polls(finish_under) -> None:
    assert_totalled(*finish_under([FEED, TOTAL]))


def test_waiting_records_follow_their_stream_into_another_unit(finish_under) -> None:
    # A unit is named after the first of its members.
    streams = f"streams: {{a: {{from: b, steps: {COUNT}}}, total: {{from: b, steps: {COUNT}}}}}"
    assert_totalled(*finish_under([FEED, streams]))


def test_waiting_records_reach_a_stream_that_no_longer_keeps_state(finish_under) -> None:
    records, numbers = finish_under([FEED, "streams: {total: {from: b}}"])
    assert_counted(records, VALUES, numbers)


def test_waiting_records_are_kept_while_no_stream_reads_their_feed(finish_under) -> None:
    without = ["inputs: {q: null}", "streams: {total: {from: q}}"]
    records, numbers = finish_under(without, [FEED, TOTAL])
    assert_counted(records, VALUES, numbers)
