"""Nodes on one database, each in a folder of its own as on a machine of its own, and a service that keeps count."""

import contextlib
import json
import socket
import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harness import PATIENCE, Record, Replier, Reply, Running, Site, until

BUCKETS = 256


@dataclass
class Request:
    at: float
    path: str
    query: dict[str, str]
    body: Any


class Counter(ThreadingHTTPServer):
    """`/count/NAME?after=N` gives the item N + 1, up to `limit`. Other paths give one item, unless `answer` does."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.limit = 1_000_000
        self.highest, self.is_finishing = 0, False
        self.log: list[Request] = []
        self.answer: Callable[[Request], Reply | None] = lambda _: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reply(self, request: Request) -> Reply:
        self.log.append(request)
        if reply := self.answer(request):
            return reply
        if not request.path.startswith("/count/"):
            return Reply([{"id": request.path}])
        number = int(request.query["after"]) + 1
        self.highest = max(self.highest, min(number, self.limit))
        last = self.limit if self.is_finishing else min(number, self.limit)
        return Reply([{"id": each} for each in range(number, last + 1)])

    def finish(self) -> None:
        """Sets the limit a little ahead, and gives feeds that have fallen behind all the rest at once."""
        self.limit = self.highest + 2
        self.is_finishing = True

    def requests(self, prefix: str = "/", since: float = 0) -> list[Request]:
        return [request for request in self.log[:] if request.path.startswith(prefix) and request.at > since]

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Nodes are killed in the middle of requests."""


class Handler(Replier):
    server: Counter

    def do_GET(self) -> None:
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query = dict(parse_qsl(url.query))
        self.send(self.server.reply(Request(time.monotonic(), url.path, query, json.loads(sent or "0"))))

    do_POST = do_GET


class Client:
    """A connection to a node's socket."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(str(path))
        self.lines = self.socket.makefile("rb")
        self.early: list[Record] = []

    def ask(self, op: str, **fields: Any) -> Record:
        self.socket.sendall(json.dumps({"op": op, **fields}).encode() + b"\n")
        while "op" not in (line := json.loads(self.lines.readline())):
            self.early.append(line)
        if line["op"] == "subscribed":
            # What came before the answer belongs to the subscription that this one replaces.
            self.early.clear()
        return line

    def take(self, count: int) -> list[Record]:
        return [self.early.pop(0) if self.early else json.loads(self.lines.readline()) for _ in range(count)]

    def close(self) -> None:
        self.lines.close()
        self.socket.close()


@dataclass
class Node:
    folder: Path
    running: Running

    @contextlib.contextmanager
    def client(self) -> Iterator[Client]:
        with contextlib.closing(Client(self.folder / "bus.sock")) as client:
            yield client

    def ask(self, op: str, **fields: Any) -> Record:
        with self.client() as client:
            return client.ask(op, **fields)

    @property
    def log(self) -> str:
        return self.running.output.err

    @property
    def buckets(self) -> int:
        return next(int(node["buckets"]) for node in self.ask("status")["nodes"].values() if node["self"])

    def lines(self, name: str = "out.ndjson") -> list[Record]:
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Cluster:
    def __init__(self, site: Site, service: Counter, url: str) -> None:
        self.site, self.service = site, service
        self.text = ""
        site.environment["DATABASE"] = url

    def configure(self, *parts: str, sinks: str = "", state: str = '{url: "${DATABASE}"}') -> None:
        """The configuration of the nodes that are saved or started from now on."""
        lines = [f"state: {state}", f"sinks: {{bus: {{type: socket, path: bus.sock}}, {sinks}}}", *parts]
        self.text = "\n".join(map(textwrap.dedent, lines)).replace("$URL", self.service.url)

    def save(self, name: str) -> Path:
        return self.site.write(f"{name}/draft", self.text).rename(self.site.folder / name / "plugins.yaml")

    def start(self, name: str) -> Node:
        path = self.save(name)
        return Node(path.parent, self.site.start("-c", path))

    def start_all(self, count: int) -> list[Node]:
        nodes = [self.start(f"node{number}") for number in range(count)]
        wait_until_even(*nodes)
        return nodes


def wait_until_even(*nodes: Node) -> None:
    def is_even() -> bool:
        shares = [node.buckets for node in nodes]
        return sum(shares) == BUCKETS and max(shares) - min(shares) <= 1

    until(is_even, "even shares")


def counting(feeds: int, every: str, name: str = "a") -> str:
    """An entry of `feeds` whose values each give the next number at every poll."""
    options = 'url: "$URL/count/{{ $each }}", cursor: {value: .id, initial: 0}, query: {after: "{{ $cursor }}"}'
    values = [f"{name}{number}" for number in range(feeds)]
    return f"{name}: {{plugin: http, every: {every}, forEach: {values}, with: {{{options}}}}}"


def plain(feeds: int, every: str, name: str = "a") -> str:
    """An entry of `feeds` whose values each give one item, the same at every poll."""
    options = f'url: "$URL/{name}/{{{{ $each }}}}"'
    return f"{name}: {{plugin: http, every: {every}, forEach: {list(range(feeds))}, with: {{{options}}}}}"
