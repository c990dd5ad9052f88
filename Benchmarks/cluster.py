"""One, two and three nodes on PostgreSQL, polling many feeds of a slow service that are always due."""

from __future__ import annotations

import asyncio
import json
import os
import random
import re
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from measuring import measure
from stage import Stage, ask, cpu_seconds, free_port, until

FEEDS = 100_000
DISTINCT_FEEDS = 10_000
NODES = 3
ITEMS = 3
CONNECTIONS = 256
# Seconds: the mean time that the service takes to answer, and the time over which each figure is taken.
DELAY = 0.5
WINDOW = 15


class Service:
    """Gives each path its latest items. While `has_news`, one of them is new at every request."""

    def __init__(self) -> None:
        self.port = free_port()
        self.delay, self.has_news, self.replies = 0.0, False, 0
        self.latest: Counter[bytes] = Counter()

    def reply(self, path: bytes) -> bytes:
        self.latest[path] += self.has_news
        items = [
            {"id": number, "title": f"Item {number} of {path.decode()}", "url": f"https://example.com/{number}"}
            for number in range(self.latest[path], self.latest[path] + ITEMS)
        ]
        body = json.dumps(items).encode()
        return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                # Replies that came in step would share commits, and flatter the database.
                await asyncio.sleep(self.delay * random.uniform(0.5, 1.5))
                writer.write(self.reply(request.split()[1]))
                self.replies += 1
        writer.close()

    async def serve(self) -> None:
        server = await asyncio.start_server(self.converse, "127.0.0.1", self.port, backlog=NODES * CONNECTIONS)
        await server.serve_forever()


def sql(url: str, statement: str) -> str:
    return subprocess.run(["psql", "-qXAt", url, "-c", statement], stdout=subprocess.PIPE, check=True).stdout.decode()


@contextmanager
def database() -> Iterator[str]:
    server = os.environ.get("SCHEDULER_TEST_POSTGRES")
    if not server:
        raise SystemExit("the work `cluster` needs a database: run it under POSTGRES_FSYNC=on scripts/with-postgres")
    name = f"benchmark_{os.getpid()}"
    sql(server, f"create database {name}")
    try:
        yield urlsplit(server)._replace(path="/" + name).geturl()
    finally:
        sql(server, f"drop database {name} with (force)")


def server_use(url: str) -> tuple[float, int]:
    """The CPU seconds and the bytes written of all the server's processes, with those that have ended."""
    first = (Path(sql(url, "show data_directory").strip()) / "postmaster.pid").read_text().split()[0]
    ticks = written = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            if first in (process.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
                written += int(re.findall(r"\bwchar: (\d+)", (process / "io").read_text())[0])
    return ticks / os.sysconf("SC_CLK_TCK"), written


@dataclass(frozen=True)
class Totals:
    seconds: float
    polls: float
    records: float
    log_bytes: float
    database_cpu: float
    written: float
    node_cpu: float

    @staticmethod
    def now(service: Service, url: str, nodes: list[int]) -> Totals:
        row = sql(url, "select head, pg_current_wal_insert_lsn() - '0/0' from scheduler_journal")
        seconds, polls = time.monotonic(), service.replies
        records, log_bytes = map(int, row.split("|"))
        cpu, written = server_use(url)
        return Totals(seconds, polls, records, log_bytes, cpu, written, sum(map(cpu_seconds, nodes)))

    def __sub__(self, other: Totals) -> Totals:
        return Totals(*(mine - theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


def print_window(service: Service, url: str, nodes: list[int], delay: float, has_news: bool) -> None:
    service.delay, service.has_news = delay, has_news
    time.sleep(2)
    before = Totals.now(service, url, nodes)
    time.sleep(WINDOW)
    used = Totals.now(service, url, nodes) - before
    if abs(used.records / used.polls - has_news) > 0.1:
        raise SystemExit(f"{used.polls:.0f} polls gave {used.records:.0f} records")
    cells = [
        f"{len(nodes)} | {delay * 1000:.0f} | {'one record' if has_news else 'nothing'}",
        f"{used.polls / used.seconds:,.0f}",
        *(f"{seconds / used.polls * 1e6:,.0f}" for seconds in (used.node_cpu, used.database_cpu)),
        *(f"{size / used.polls:,.0f}" for size in (used.log_bytes, used.written)),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def wait_until_even(place: Path, count: int) -> None:
    def look() -> bool | None:
        time.sleep(0.5)
        shares = [node["buckets"] for node in ask(place / "bus.sock", {"op": "status"})["nodes"].values()]
        return (len(shares) == count and sum(shares) == 256 and max(shares) - min(shares) <= 1) or None

    until(look)


def prepare(stage: Stage, service: Service, url: str, feeds: int, streams: str = "") -> tuple[list[Path], float]:
    """Writes each node's configuration and polls every feed once. Returns the nodes' folders, and the seconds taken."""
    threading.Thread(target=asyncio.run, args=[service.serve()], daemon=True).start()
    places = [stage.place(f"node{number}-{service.port}") for number in range(NODES)]
    for place in places:
        (place / "values").write_text("\n".join(map(str, range(feeds))))
        options = f'url: "http://127.0.0.1:{service.port}/{{{{ $each }}}}"'
        (place / "plugins.yaml").write_text(
            f'state: {{url: "{url}"}}\n'
            f"budgets: {{http: {{connections: {CONNECTIONS}}}}}\n"
            f"feeds: {{a: {{plugin: http, every: 1s, forEach: {{file: values}}, with: {{{options}}}}}}}\n"
            f"streams: {{{streams}}}\n"
            f"sinks: {{bus: {{type: socket, path: bus.sock, from: {'s' if streams else 'a'}}}}}\n"
        )
    first = measure([stage.program, "run", "--once"], places[0])
    if int(sql(url, "select head from scheduler_journal")) != feeds * ITEMS:
        raise SystemExit("the first polls gave other records than expected")
    sql(url, "vacuum analyze")
    return places, first.wall


def print_windows(stage: Stage, service: Service, url: str, places: list[Path], news: tuple[bool, ...]) -> None:
    """Adds the nodes one at a time. In the end, the service answers at once."""
    print(
        "| nodes | reply ms | a poll finds | polls a second | node CPU µs a poll | database CPU µs a poll "
        "| WAL bytes a poll | bytes written a poll |\n|--:|--:|---|--:|--:|--:|--:|--:|"
    )
    with ExitStack() as running:
        nodes: list[int] = []
        for place in places:
            service.delay, service.has_news = DELAY, False
            nodes.append(running.enter_context(stage.running(place)).pid)
            wait_until_even(place, len(nodes))
            for has_news in news:
                print_window(service, url, nodes, DELAY, has_news)
        for has_news in news:
            print_window(service, url, nodes, 0, has_news)


def cluster(stage: Stage) -> None:
    service = Service()
    with database() as url:
        places, seconds = prepare(stage, service, url, FEEDS)
        size = int(sql(url, "select pg_total_relation_size('scheduler_state')"))
        print(f"\n### Cluster: {FEEDS:,} feeds, PostgreSQL with fsync {sql(url, 'show fsync').strip()}\n")
        print(f"The first polls took one node {seconds:.0f} s, and left {size / FEEDS:,.0f} bytes of state a feed.\n")
        print_windows(stage, service, url, places, (False, True))


def cluster_distinct(stage: Stage) -> None:
    """One `distinct` reads all feeds. Only its records are journaled, so each window checks that it keeps up."""
    service = Service()
    with database() as url:
        places, _ = prepare(stage, service, url, DISTINCT_FEEDS, "s: {from: a, steps: [{distinct: {by: .title}}]}")
        print(
            f"\n### A distinct over {DISTINCT_FEEDS:,} feeds, PostgreSQL with fsync {sql(url, 'show fsync').strip()}\n"
        )
        print_windows(stage, service, url, places, (True,))
