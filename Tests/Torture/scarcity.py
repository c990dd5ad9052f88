"""Too little disk, memory or descriptors: the program must stay within them, say why it waits, and lose nothing."""

import contextlib
import itertools
import random
import resource
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from loopback import Request, Server, items, reply
from trial import MB, Program, Record, Stage, Trial, cursor_feed, feed, named, same, until

BUS = {"type": "socket", "path": "bus.sock"}


class Spring:
    """A feed that has new items at each poll, up to `last`. Their text does not compress."""

    def __init__(self, server: Server, last: int = 1 << 60, page: int = 50, padding: int = 1000) -> None:
        self.last, self.page, self.padding, self.newest = last, page, padding, 0
        self.feed = cursor_feed(server.url + "/a", "10ms")
        server.routes["/a"] = self.answer

    def answer(self, request: Request) -> bytes:
        ids = range(int(request.query["since"]) + 1, self.last + 1)[: self.page]
        self.newest = max([self.newest, *ids])
        return reply([{"id": id, "text": random.randbytes(self.padding // 2).hex()} for id in ids])

    def dry_up(self, after: int) -> range:
        """Ends the feed after some more items, and gives all its ids."""
        self.last = self.newest + self.page + after
        return range(1, self.last + 1)


def size(folder: Path) -> int:
    total = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def small_disk(stage: Stage, megabytes: int) -> bool:
    """Mounts a file system at `disk`, where that is allowed."""
    disk = stage.folder / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", str(disk)]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        return False
    stage.cleanup.callback(subprocess.run, ["umount", str(disk)], check=True)
    return True


def recovers_from_a_full_disk(stage: Stage, is_mounted: bool) -> str:
    spring = Spring(stage.server())
    stage.out.path = stage.folder / "disk/out.ndjson"
    sinks = {"out": {"type": "file", "path": "disk/out.ndjson"}, "bus": BUS}
    stage.configure(feeds={"a": spring.feed}, state={"path": "disk/state"}, sinks=sinks)
    ballast = stage.folder / "disk/ballast"
    ballast.write_bytes(bytes(28 * MB if is_mounted else 0))

    def fill() -> Program:
        program = stage.start(limits=[] if is_mounted else [f"--fsize={2 * MB}:unlimited"])
        until(lambda: program.status()["paused"], "polling to pause")
        return program

    fill().kill()
    program = fill()
    reason = until(lambda: program.status()["paused"], "the reason")
    assert "paused" in program.log, "the log does not say why"
    ids = spring.dry_up(after=200)
    ballast.unlink()
    resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    began = time.monotonic()
    until(lambda: len(stage.out.of("a")) >= len(ids), "the rest of the records", 60)
    seconds = time.monotonic() - began
    program.stop()
    same("records", stage.out.numbers("a"), ids)
    return f"paused ({reason}); killed and started while full; all {len(ids)} records {seconds:.1f} s after room came"


def a_full_disk(stage: Stage) -> str:
    is_mounted = small_disk(stage, 32)
    return ("" if is_mounted else "no mount allowed, so by file size: ") + recovers_from_a_full_disk(stage, is_mounted)


def a_limit_on_file_size(stage: Stage) -> str:
    (stage.folder / "disk").mkdir()
    return recovers_from_a_full_disk(stage, is_mounted=False)


def max_size_with_a_stuck_sink(stage: Stage) -> str:
    server = stage.server()
    spring, delivered = Spring(server, page=5, padding=20_000), list[int]()
    server.routes["/hook"] = lambda _: reply(status=503, Retry_After=1)
    sinks = {"hook": {"type": "webhook", "url": server.url + "/hook", "body": "{{ .id }}"}, "bus": BUS}
    stage.configure(feeds={"a": spring.feed}, state={"maxSize": "4MB"}, sinks=sinks)
    program = stage.start()
    reason = until(lambda: program.status()["paused"], "polling to pause")
    assert "hook" in reason, reason
    time.sleep(0.5)
    newest = spring.newest
    time.sleep(1)
    assert spring.newest == newest, "polling goes on"
    held = size(stage.folder / ".scheduler")

    def accept(request: Request) -> bytes:
        delivered.append(int(request.body))
        return reply()

    ids, server.routes["/hook"] = spring.dry_up(after=20), accept
    until(lambda: len(delivered) >= len(ids), "the webhook to catch up", 90)
    same("records", delivered, ids)
    assert held <= 6 * MB, f"{held // MB} MB of state"
    return f"paused at {held / MB:.1f} MB of files for a maxSize of 4 MB; all {len(ids)} records delivered"


def stays_bounded(stage: Stage, state: Record, most: int) -> str:
    spring = Spring(stage.server(), page=2, padding=50_000)
    stage.configure(feeds={"a": spring.feed}, state=state, sinks={"bus": BUS})
    program, peak, total = stage.start(), 0, 2000 if stage.is_short else 10_000

    def is_through() -> bool:
        nonlocal peak
        program.check_alive()
        peak = max(peak, size(stage.folder / ".scheduler"))
        return spring.newest >= total

    program.status()
    until(is_through, "the records", 600)
    assert peak <= most, f"{peak // MB} MB of state"
    return f"{total * spring.padding // 1_000_000} MB of records through at most {peak / MB:.1f} MB of files"


def keep_bounds_the_disk(stage: Stage) -> str:
    return stays_bounded(stage, {"keep": "1s"}, most=70 * MB)


def max_size_bounds_the_disk(stage: Stage) -> str:
    return stays_bounded(stage, {"maxSize": "8MB"}, most=12 * MB)


def few_open_files(stage: Stage) -> str:
    server, count = stage.server(), 300

    def slowly(request: Request) -> bytes:
        time.sleep(0.05)
        return items([request.query["n"]])

    server.routes["/a"] = slowly
    many = feed(server.url + "/a?n={{ $each }}") | {"forEach": list(range(count))}
    stage.configure(feeds={"a": many}, budgets={"http": {"connections": count}})
    program = stage.start(limits=["--nofile=100"])
    for _ in range(120):
        stage.cleanup.callback(program.connect().close)
    until(lambda: len(stage.out.of("a")) + len(stage.errors()) >= count, "every poll")
    assert not stage.errors(), stage.errors()[0]
    same("records", sorted(stage.out.numbers("a")), range(count))
    program.stop()
    return f"{count} polls and 120 socket clients within 100 descriptors, with no error"


def one_side_of_a_zip_far_ahead(stage: Stage) -> str:
    server, total = stage.server(), 60_000 if stage.is_short else 1_000_000
    spring = Spring(server, last=total // 3, page=2000, padding=20)
    server.routes["/b"] = lambda _: items([])
    feeds = {"a": spring.feed, "b": feed(server.url + "/b")}
    sinks = {"out": {"type": "file", "path": "out.ndjson", "from": "pairs"}, "bus": BUS | {"from": "pairs"}}
    stage.configure(feeds=feeds, streams={"pairs": {"zip": ["a", "b"]}}, sinks=sinks)
    program, peaks = stage.start(), []
    for spring.last in (total // 3, total):
        until(lambda: program.status()["feeds"]["a"]["records"] >= spring.last, "the records", 600)
        peaks.append(program.megabytes())
    program.kill()
    server.routes["/b"] = lambda _: items(range(1, 101))
    program = stage.start()
    program.ask(op="fetch", feed="b")
    until(lambda: len(stage.out.of("pairs")) >= 100, "the pairs")
    pairs = [(pair["data"]["a"]["id"], pair["data"]["b"]["id"]) for pair in stage.out.of("pairs")]
    same("pairs", pairs, [(str(id), str(id)) for id in range(1, 101)])
    figures = f"{peaks[0]} MB at {total // 3} records, {peaks[1]} MB at {total}, {program.megabytes()} MB after a kill"
    assert max(peaks[1], program.megabytes()) <= min(peaks[0] + 30, 150), figures
    return figures


def socket_clients_that_misbehave(stage: Stage) -> str:
    spring = Spring(stage.server(), last=2000, page=20, padding=10_000)
    stage.configure(feeds={"a": spring.feed}, sinks={"bus": BUS})
    program = stage.start()
    for _ in range(100):
        deaf = stage.cleanup.enter_context(contextlib.closing(program.connect()))
        deaf.send(op="subscribe", after=0)
    for flood in (b"x" * (8 * MB), b"[" * 500_000 + b"\n", b'{"op":"status"}\n' * 500_000):
        client = stage.cleanup.enter_context(contextlib.closing(program.connect()))
        client.socket.settimeout(1)
        with contextlib.suppress(OSError):
            client.socket.sendall(flood)
    until(lambda: program.status()["feeds"]["a"]["records"] >= spring.last, "the records", 60)
    same("a late reader", [int(line["id"]) for line in itertools.islice(deaf, 1, spring.last + 1)], range(1, 2001))
    peak = program.megabytes()
    program.stop()
    assert peak <= 150, f"{peak} MB of memory"
    return f"100 clients that leave 20 MB unread and 3 that flood: {peak} MB"


def an_alias_bomb(stage: Stage) -> str:
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    (stage.folder / "plugins.yaml").write_text("\n".join(["x-0: &a0 boom", *levels, "inputs: {a: *a11}"]))
    began, program = time.monotonic(), stage.start(limits=[f"--data={1000 * MB}"])
    assert program.process.wait(10) == 2 and "alias" in program.log, program.log[-400:]
    return f"refused in {time.monotonic() - began:.2f} s"


def trials() -> Iterator[tuple[str, Trial]]:
    return named(
        a_full_disk,
        a_limit_on_file_size,
        max_size_with_a_stuck_sink,
        keep_bounds_the_disk,
        max_size_bounds_the_disk,
        few_open_files,
        one_side_of_a_zip_far_ahead,
        socket_clients_that_misbehave,
        an_alias_bomb,
    )
