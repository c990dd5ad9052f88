"""The `webhook` source: what it answers, and that what it has acknowledged is stored."""

import base64
import contextlib
import gzip
import hmac
import http.client
import itertools
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness import PATIENCE, Running, Site, column, free_port, until
from nodes import Cluster
from push_servers import PASSWORD, SLOW_FILTER, configure, is_open, kill, post, saved
from test_cluster import cluster, feeds, server  # noqa: F401


def hook(name: str, port: int, options: str = "", keys: str = "") -> str:
    return f'{name}: {{plugin: webhook, with: {{listen: "127.0.0.1:{port}", {options}}}, {keys}}}'


def listen(site: Site, port: int, *paths: str) -> Running:
    running = site.start()
    for path in paths:
        wait_for_path(port, path)
    return running


def wait_for_path(port: int, path: str) -> None:
    def is_served() -> bool:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == 405

    until(lambda: is_open(port) and is_served(), path)


def test_the_answer_waits_for_the_store(site: Site) -> None:
    port = free_port()
    configure(site, hook("a", port, keys=f'filter: "{SLOW_FILTER}"'))
    running = listen(site, port, "/a")
    assert post(port, "/a", {"id": 1}) == 200
    kill(running)
    site.once()
    assert column(saved(site), "id") == ["1"]


def test_nothing_acknowledged_is_lost_or_repeated_through_kills_and_reloads(site: Site) -> None:
    port, numbers, acknowledged, is_done = free_port(), itertools.count(), list[int](), threading.Event()

    def send() -> None:
        for number in numbers:
            while not is_done.is_set():
                with contextlib.suppress(OSError, http.client.HTTPException):
                    if post(port, "/a", {"id": number}) == 200:
                        acknowledged.append(number)
                        break
                is_done.wait(0.02)
            else:
                return

    def wait_for_more() -> None:
        goal = len(acknowledged) + 60
        until(lambda: len(acknowledged) >= goal, "answers")

    with ThreadPoolExecutor(8) as pool:
        try:
            senders = [pool.submit(send) for _ in range(8)]
            for turn in range(3):
                configure(site, hook("a", port))
                running = site.start()
                wait_for_more()
                configure(site, hook("a", port, f"path: /a, fields: {{author: '.none{turn}'}}"))
                running.process.send_signal(signal.SIGHUP)
                running.wait_for_log("reloaded")
                wait_for_more()
                kill(running)
        finally:
            is_done.set()
    assert [sender.result() for sender in senders] == [None] * 8
    site.once()
    ids = [int(id) for id in column(saved(site), "id")]
    assert len(ids) == len(set(ids)) and set(acknowledged) <= set(ids)
    assert saved(site, name="errors") == []


def test_a_body_is_read_by_its_type(site: Site) -> None:
    port = free_port()
    configure(site, hook("a", port))
    listen(site, port, "/a")
    for kind, body in [
        ("application/x-www-form-urlencoded", "id=form&title=a+b%26c"),
        ("application/x-www-form-urlencoded", '{"id": "curl"}'),
        ("application/x-ndjson", '{"id": "line", "title": "old"}\n{"id": "line", "title": "new"}\n'),
        ("text/csv", "id,title\nrow,Tea\n"),
        ("application/json", gzip.compress(b'{"id": "packed"}')),
    ]:
        assert post(port, "/a/", body, {"Content-Type": kind}) == 200
    assert post(port, "/a", "just words", {"Content-Type": "text/plain"}) == 200
    *records, words = saved(site, 7)
    assert [(r["id"], r["title"], r["change"]) for r in records] == [
        ("form", "a b&c", "added"),
        ("curl", None, "added"),
        ("line", "old", "added"),
        ("line", "new", "changed"),
        ("row", "Tea", "added"),
        ("packed", None, "added"),
    ]
    assert words["data"] == {"text": "just words"}


def test_a_request_that_is_not_stored_whole_is_no_success(site: Site) -> None:
    port = free_port()
    configure(site, hook("a", port, "fields: {title: '.n + 1'}"), more="limits: {bodySize: 1KB}")
    running = listen(site, port, "/a")
    assert post(port, "/a", '{"id": ') == post(port, "/a", "") == 400
    assert post(port, "/a", [{"id": 1, "n": 1}, {"id": 2, "n": "x"}]) == 422
    assert post(port, "/a", {"id": 3}, {"Origin": "https://example.com"}) == 403
    assert post(port, "/b", {"id": 4}) == 404
    assert post(port, "/a", b" " * 3_000_000) == 413
    assert post(port, "/a", iter([b" " * 600] * 5)) == 413
    assert [error["data"]["type"] for error in saved(site, 3, "errors")] == ["decoding", "decoding", "expression"]
    assert column(saved(site, 1), "id") == ["1"]
    running.wait_for_log("refused with 413")


def test_a_signature_covers_a_large_body_and_stays_out_of_records(site: Site) -> None:
    port, body = free_port(), b'{"id": 1, "padding": "%s"}' % (b"x" * 700_000)
    verify = f"verify: {{hmac: {{secret: {PASSWORD}, header: X-Sign, algorithm: sha512, encoding: base64}}}}"
    configure(site, hook("a", port, verify + ", fields: {data: $headers}"))
    running = listen(site, port, "/a")
    headers = {"X-Sign": base64.b64encode(hmac.digest(PASSWORD.encode(), body, "sha512")).decode(), "X-Kind": "tea"}
    assert [post(port, "/a", body), post(port, "/a", body + b" ", headers)] == [401, 401]
    assert post(port, "/a", body, headers) == 200
    [record] = saved(site, 1)
    assert (record["data"]["x-sign"], record["data"]["x-kind"]) == ("***", "tea")
    running.wait_for_log("refused with 401: the signature is wrong")


def test_stalled_senders_beyond_the_limit_lock_nobody_out(site: Site) -> None:
    port = free_port()
    configure(site, hook("a", port))
    listen(site, port, "/a")
    with contextlib.ExitStack() as stack:
        for _ in range(530):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
            stalled.sendall(b"POST /a HTTP/1.1\r\nHost: here\r\nContent-Length: 9\r\n\r\n{")
        assert post(port, "/a", {"id": 1}) == 200


def test_a_reload_moves_paths_and_ports(site: Site) -> None:
    old, new = free_port(), free_port()
    configure(site, hook("a", old), hook("b", old))
    running = listen(site, old, "/a", "/b")
    configure(site, hook("c", old, "path: /a"), hook("b", new))
    running.process.send_signal(signal.SIGHUP)
    until(lambda: post(old, "/b", "") == 404, "the old path to go")
    wait_for_path(new, "/b")
    assert post(old, "/a", {"id": 1}) == post(new, "/b", {"id": 2}) == 200
    assert column(saved(site, 2), "feed") == ["c", "b"]
    configure(site, hook("b", new))
    running.process.send_signal(signal.SIGHUP)
    until(lambda: not is_open(old), "the old port to close")


def test_a_port_that_is_taken_shows_in_health_until_it_is_free(site: Site) -> None:
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        configure(site, hook("a", port))
        site.start()
        assert "Address already in use" in saved(site, 1, "health")[0]["data"]["message"]
    assert saved(site, 2, "health")[1]["data"]["state"] == "ok"
    assert post(port, "/a", {"id": 1}) == 200


def test_check_refuses_two_feeds_on_one_path(site: Site) -> None:
    configure(site, hook("a", 8090), hook("b", 8090, "path: /a/"))
    assert "the feed 'a' has this address and path already" in site.call("check", status=2).err
    configure(site, hook("a", 8090, keys="forEach: [x, y]"))
    assert "each value needs its own" in site.call("check", status=2).err
    configure(site, hook("a", 8090, 'path: "/a/{{ $each }}"', "forEach: [x, y]"), hook("b", 8091, "path: /a/x"))
    site.call("check")


def test_one_node_serves_all_paths_of_a_listener_and_another_takes_over(cluster: Cluster) -> None:  # noqa: F811
    port, names = free_port(), [f"a{number}" for number in range(8)]
    cluster.configure(feeds(*(hook(name, port) for name in names)), sinks="out: {type: file, path: out.ndjson}")
    nodes = cluster.start_all(2)

    def deliver(id: int) -> None:
        for name in names:
            until(partial(is_stored, name, id), f"a 200 from {name}")

    def is_stored(name: str, id: int) -> bool:
        with contextlib.suppress(OSError):
            return post(port, f"/{name}", {"id": id}) == 200
        return False

    deliver(1)
    holder, other = sorted(
        nodes, key=lambda node: -sum(n["feeds"] for n in node.ask("status")["nodes"].values() if n["self"])
    )
    kill(holder.running)
    deliver(1)
    deliver(2)
    until(lambda: len(other.lines()) >= 16, "the records")
    assert [(record["feed"], record["id"]) for record in other.lines()] == [(name, id) for id in "12" for name in names]
