"""`kill -9` at random moments, after which every record must be where it was promised, as often as promised."""

import collections
import contextlib
import itertools
import json
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import partition
from loopback import Request, Server, items, reply
from trial import Client, Lines, Record, Stage, Trial, cursor_feed, feed, named, same, until

EACH = ["x", "y", "z"]
STREAMS = ["late", "unique", "pairs", "called", "counted", "batches"]


class Source:
    """Lists that grow with each poll, read by cursor and in pages."""

    def __init__(self, server: Server) -> None:
        self.newest = dict.fromkeys([*EACH, "b"], 0)
        self.is_growing = True
        self.lock = threading.Lock()
        server.routes["/list"] = self.page
        server.routes["/more"] = lambda request: items([request.query["of"]])
        server.routes["/hook"] = lambda _: reply()
        server.routes["/scarce"] = lambda _: reply(b"<rss><channel/></rss>", Content_Type="text/xml")

    def page(self, request: Request) -> bytes:
        name, since, skip = request.query["name"], int(request.query["since"]), int(request.query["skip"])
        with self.lock:
            if self.is_growing and since == self.newest[name] and skip == 0:
                self.newest[name] += 10
        return items(range(since + 1, self.newest[name] + 1)[skip : skip + 6])


class Consumer(threading.Thread):
    """A named client that acks each record, and connects again whenever the program is back."""

    def __init__(self, folder: Path) -> None:
        super().__init__(daemon=True)
        self.folder, self.acked, self.is_done = folder, 0, False
        self.received: dict[int, tuple[str, str]] = {}
        self.faults: list[str] = []

    def run(self) -> None:
        while not self.is_done:
            with contextlib.suppress(OSError), contextlib.closing(Client(self.folder)) as client:
                client.send(op="subscribe", consumer="torture")
                for line in itertools.dropwhile(lambda line: line.get("op") != "subscribed", client):
                    self.take(line, client)
            time.sleep(0.005)

    def take(self, line: Record, client: Client) -> None:
        if line.get("op") == "ok":
            self.acked = line["ref"]
        elif line.get("op") in ("gap", "error"):
            self.faults.append(str(line))
        elif "op" not in line:
            seq, record = line["seq"], (line["stream"], line["id"])
            if seq <= self.acked:
                self.faults.append(f"{seq} came again after the ack of {self.acked}")
            if self.received.setdefault(seq, record) != record:
                self.faults.append(f"{seq} was {self.received[seq]}, and now is {record}")
            if seq % 10 == 0:
                client.send(op="ack", seq=seq, ref=seq)

    def finish(self) -> None:
        self.is_done = True


def configure(stage: Stage, url: str, quota: int, database: str) -> None:
    paginate = {"offset": 0, "param": "skip"}

    def calls(plugin: str, path: str) -> list[Record]:
        call = {"plugin": plugin, "with": {"url": url + path + "?of={{ .id }}"}}
        return [{"filter": ".data.id % 10 == 0"}, {"flatMap": call}]

    def tables(name: str, address: str) -> Record:
        sink = {"type": "sql", "url": address, "from": STREAMS}
        columns = {"seq": ".seq", "stream": ".stream", "id": ".id"}
        return {
            f"{name}-log": sink | {"table": "log", "mode": "append", "columns": columns},
            f"{name}-newest": sink | {"table": "newest", "columns": columns, "key": ["stream"]},
        }

    stage.configure(
        budgets={"rss": {"quota": f"{quota}/day"}},
        feeds={
            "a": cursor_feed(url + "/list?name={{ $each }}", "40ms", paginate=paginate) | {"forEach": EACH},
            "b": cursor_feed(url + "/list?name=b", "20ms", paginate=paginate),
        },
        streams={
            "late": {"from": "a", "steps": [{"delay": "200ms"}]},
            "unique": {"from": "a", "steps": [{"distinct": {"by": ".id"}}]},
            "slow": {"from": "b", "steps": [{"delay": "300ms"}]},
            "pairs": {"zip": ["b", "slow"]},
            "called": {"from": "b", "steps": calls("http", "/more")},
            "rationed": {"from": "b", "steps": calls("rss", "/scarce")},
            "counted": {"from": "b", "steps": [{"scan": {"initial": 0, "next": "$state + 1"}}]},
            "batches": {"from": "b", "steps": [{"collect": {"count": 7, "within": "100ms"}}]},
        },
        sinks={
            "files": {"type": "file", "path": "files/all.ndjson", "rotate": {"size": "200KB"}, "from": STREAMS},
            "out": {"type": "file", "path": "out.ndjson", "from": ["errors", "rationed"]},
            "bus": {"type": "socket", "path": "bus.sock", "from": STREAMS},
            "hook": {"type": "webhook", "url": url + "/hook", "from": "called"},
            **tables("sqlite", "sqlite:tables.db"),
            **tables("postgres", database),
        },
    )


def check_files(folder: Path, newest: dict[str, int]) -> dict[int, tuple[str, str]]:
    """Gives the stream and id of each `seq`."""
    by_stream: dict[str, list[object]] = collections.defaultdict(list)
    written: list[tuple[int, tuple[str, str]]] = []
    # The current file, which has no number, sorts last.
    for path in sorted(folder.iterdir()):
        assert path.stat().st_size <= 200 << 10, f"{path.name} is past its size"
        for record in map(json.loads, path.read_bytes().splitlines()):
            stream, data = record["stream"], record["data"]
            written.append((record["seq"], (stream, record["id"])))
            if stream == "batches":
                by_stream[stream] += [item["data"]["id"] for item in data["items"]]
            elif stream == "pairs":
                by_stream[stream].append((data["b"]["data"]["id"], data["slow"]["data"]["id"]))
            elif stream == "counted":
                by_stream[stream].append(data["state"])
            else:
                by_stream[record["each"] if stream == "late" else stream].append(int(record["id"]))
    same("seq in the files", [seq for seq, _ in written], sorted(dict(written)))
    b = range(1, newest["b"] + 1)
    for each in EACH:
        same(f"delay of {each}", by_stream[each], range(1, newest[each] + 1))
    same("distinct", by_stream["unique"], range(1, max(newest[each] for each in EACH) + 1))
    same("zip", by_stream["pairs"], [(id, id) for id in b])
    same("flatMap", sorted(by_stream["called"], key=str), sorted(b[9::10], key=str))
    same("scan", by_stream["counted"], b)
    same("collect", by_stream["batches"], b)
    return dict(written)


def check_webhook(requests: list[Request], written: dict[int, tuple[str, str]], kills: int) -> int:
    """Gives the number of repeats."""
    sent = [(json.loads(request.body)["seq"], request.headers["Idempotency-Key"]) for request in requests]
    # The server may read a killed program's last request after the next program's first ones.
    firsts = list(dict.fromkeys(sent))
    same("webhook", [seq for seq, _ in firsts], [seq for seq, (stream, _) in written.items() if stream == "called"])
    assert len({key for _, key in firsts}) == len(firsts), "two records share an Idempotency-Key"
    assert len(sent) - len(firsts) <= kills, "the webhook repeated more than a record for each kill"
    return len(sent) - len(firsts)


def check_tables(folder: Path, database: str, written: dict[int, tuple[str, str]]) -> None:
    log = [f"{seq}|{stream}|{id}" for seq, (stream, id) in written.items()]
    newest = set({row.split("|")[1]: row for row in log}.values())
    for table, expected in (("log", log), ("newest", [row for row in log if row in newest])):
        query = f"select seq || '|' || stream || '|' || id from {table} order by seq"
        with contextlib.closing(sqlite3.connect(folder / "tables.db")) as file:
            same(f"{table} in SQLite", [row for (row,) in file.execute(query)], expected)
        printed = subprocess.run(["psql", "-qXAt", database, "-c", query], capture_output=True, text=True, check=True)
        same(f"{table} in PostgreSQL", printed.stdout.splitlines(), expected)


def start_up_time(stage: Stage) -> float:
    began = time.monotonic()
    program = stage.start()
    program.status()
    program.kill()
    return time.monotonic() - began


def under_load(stage: Stage) -> str:
    kills, moments, server = 60 if stage.is_short else 1000, random.Random(stage.seed), stage.server()
    source, consumer, quota = Source(server), Consumer(stage.folder), kills // 2
    database = stage.cleanup.enter_context(partition.database()).geturl()
    configure(stage, server.url, quota, database)
    start_up = start_up_time(stage)
    consumer.start()
    stage.cleanup.callback(consumer.finish)
    for _ in range(kills):
        program = stage.start()
        if moments.random() < 0.25:
            time.sleep(moments.uniform(0, start_up))
        else:
            program.connect().close()
            time.sleep(moments.uniform(0, 0.25))
        program.check_alive()
        program.kill()

    program = stage.start()
    program.status()
    # A slow build has not yet made enough records to ask for more than the quota.
    until(lambda: source.newest.get("b", 0) > 10 * (quota + 2), "enough records", 120)
    with source.lock:
        source.is_growing = False
    program.stop()
    assert stage.start("--once").process.wait(120) in (0, 1), "the last run crashed"
    written = check_files(stage.folder / "files", source.newest)
    check_tables(stage.folder, database, written)
    repeats = check_webhook(server.asked("/hook"), written, kills)
    program = stage.start()
    until(lambda: max(consumer.received, default=0) >= max(written), "the consumer to catch up", 120)
    assert not consumer.faults, f"the consumer: {consumer.faults[:3]}"
    same("the consumer", list(consumer.received.items()), list(written.items()))

    assert "Sanitizer" not in program.log, "a sanitizer reported in the log"
    spent = len(server.asked("/scarce"))
    assert 0 < spent <= quota, f"{spent} requests under a quota of {quota}"
    assert {error["type"] for error in stage.errors()} == {"quota"}, "the errors are not those of a spent quota"
    return (
        f"{kills} kills, {len(written)} records, none lost or repeated in the files, the tables or after an ack; "
        f"{repeats} webhook repeats; {spent} requests under a quota of {quota}"
    )


def during_the_first_start(stage: Stage) -> str:
    kills, moments, server = 20 if stage.is_short else 200, random.Random(stage.seed), stage.server()
    server.routes["/a"] = lambda _: items(range(100))
    stage.configure(feeds={"a": feed(server.url + "/a")})
    start_up = start_up_time(stage)
    for _ in range(kills):
        shutil.rmtree(stage.folder / ".scheduler")
        stage.out.path.unlink(missing_ok=True)
        program = stage.start()
        time.sleep(moments.uniform(0, 1.5 * start_up))
        program.kill()
        assert stage.start("--once").process.wait(30) == 0, f"the next run failed: {program.log[-400:]}"
        same("the file", Lines(stage.out.path).numbers("a"), range(100))
    return f"{kills} kills in the first {1500 * start_up:.0f} ms, each in a new folder"


def trials() -> Iterator[tuple[str, Trial]]:
    return named(under_load, during_the_first_start)
