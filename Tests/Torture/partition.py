"""A network partition between a node and PostgreSQL, made by a relay on loopback. Another node stays connected."""

import contextlib
import json
import socket
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from loopback import Request, items
from trial import ROOT, Lines, Program, Stage, Trial, cursor_feed, same, until

VALUES = [str(number) for number in range(16)]


@dataclass(frozen=True)
class Cut:
    name: str
    seconds: float
    # Whether the database still gets what the node sends. It then commits, and the node never hears of it.
    passes_requests: bool = False
    # Whether what was sent arrives once the partition is over, as TCP delivers it. Otherwise it is dropped, and its
    # connection stays silent for good, as behind a firewall that has forgotten it.
    delivers_late: bool = False


CUTS = [
    Cut("all traffic is dropped", 12),
    Cut("only replies are dropped", 12, passes_requests=True),
    Cut("traffic arrives after the leases have run out", 12, delivers_late=True),
    Cut("traffic is dropped for less than a lease", 2),
]


class Relay:
    """Passes connections on to the database. During a cut it still accepts them, and closes none."""

    def __init__(self, port: int) -> None:
        self.target = ("127.0.0.1", port)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        self.sockets = [self.listener]
        self.cut: Cut | None = None
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                node, _ = self.listener.accept()
                database = socket.create_connection(self.target)
                self.sockets += [node, database]
                for source, target in (node, database), (database, node):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.forward, args=(source, target, source is node), daemon=True).start()

    def forward(self, source: socket.socket, target: socket.socket, is_request: bool) -> None:
        with contextlib.suppress(OSError):
            while True:
                data = source.recv(1 << 16)
                while (cut := self.cut) and not (is_request and cut.passes_requests):
                    if not cut.delivers_late:
                        return
                    time.sleep(0.01)
                if not data:
                    return target.shutdown(socket.SHUT_WR)
                target.sendall(data)

    def close(self) -> None:
        self.cut = None
        for each in self.sockets:
            with each, contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def database() -> Iterator[urllib.parse.SplitResult]:
    """A new server, which ends when its script's standard input is closed."""
    command = [str(ROOT / "scripts/with-postgres"), "sh", "-c", 'echo "$SCHEDULER_TEST_POSTGRES"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout and (url := script.stdout.readline().strip()), "PostgreSQL did not start"
        yield urllib.parse.urlsplit(url)


class Counting:
    """A service on which every value gets ten new ids a second, from `start` until `finish`."""

    def __init__(self) -> None:
        self.began, self.last = 0.0, 0

    def start(self) -> None:
        self.began, self.last = time.monotonic(), 1 << 60

    @property
    def newest(self) -> int:
        return min(int((time.monotonic() - self.began) * 10), self.last)

    def answer(self, request: Request) -> bytes:
        return items(range(int(request.query["since"]) + 1, self.newest + 1))

    def finish(self) -> range:
        self.last = self.newest + 1
        return range(1, self.last + 1)


class Node:
    def __init__(self, stage: Stage, name: str, url: str, feed: object) -> None:
        folder = stage.folder / name
        folder.mkdir()
        sinks = {"out": {"type": "file", "path": "out.ndjson"}, "bus": {"type": "socket", "path": "bus.sock"}}
        (folder / "plugins.yaml").write_text(json.dumps({"state": {"url": url}, "feeds": {"a": feed}, "sinks": sinks}))
        self.program, self.out = Program(folder, (), ()), Lines(folder / "out.ndjson")
        stage.cleanup.callback(self.program.kill)

    def ids(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {value: [] for value in VALUES}
        for record in self.out.of("a"):
            found[record["each"]].append(int(record["id"]))
        return found

    def has_reached(self, id: int) -> bool:
        return all(id in ids for ids in self.ids().values())

    def has_half(self) -> bool:
        nodes = self.program.status().get("nodes") or {}
        return [node["buckets"] for node in nodes.values()] == [128, 128]


def partition(cut: Cut, stage: Stage) -> str:
    url = stage.cleanup.enter_context(database())
    relay = stage.cleanup.enter_context(contextlib.closing(Relay(url.port or 0)))
    server, service = stage.server(), Counting()
    server.routes["/a"] = service.answer
    feed = cursor_feed(server.url + "/a", "50ms") | {"forEach": VALUES}
    steady = Node(stage, "steady", url.geturl(), feed)
    severed = Node(stage, "severed", url.geturl().replace(f":{url.port}/", f":{relay.port}/"), feed)
    until(lambda: steady.has_half() and severed.has_half(), "even shares")
    service.start()
    until(lambda: severed.has_reached(10), "the first records")

    relay.cut, began, goal = cut, time.monotonic(), service.newest + 10
    healer = threading.Timer(cut.seconds, setattr, (relay, "cut", None))
    healer.start()
    stage.cleanup.callback(healer.cancel)
    until(lambda: steady.has_reached(goal), "every feed to be polled again", 60)
    gap = time.monotonic() - began
    until(lambda: "polling is paused" in severed.program.log, "the node to say why it has stopped")
    healer.join()
    until(lambda: severed.has_reached(goal) and steady.has_half() and severed.has_half(), "the node to return", 60)
    back = time.monotonic() - began - cut.seconds

    ids = service.finish()
    for node in steady, severed:
        until(partial(node.has_reached, ids[-1]), "the last records", 60)
        node.program.stop()
        for value, got in node.ids().items():
            same(f"the ids of {value}", got, ids)
    same("the two files", severed.out.records, steady.out.records)
    assert gap < 20, f"some feeds were not polled for {gap:.0f} s"
    return (
        f"all feeds polled again after {gap:.1f} s; the node had its share {back:.1f} s after the cut ended; "
        f"{len(steady.out.records)} records, each once on both nodes"
    )


def trials() -> Iterator[tuple[str, Trial]]:
    return ((cut.name, partial(partition, cut)) for cut in CUTS)
