"""The work in which others send: signed webhooks from many senders, each of which waits for its answer."""

from __future__ import annotations

import hmac
import json
import os
import selectors
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import samples
from stage import CONNECTIONS, FILE_SINK, Stage, connect, free_port, ids, megabytes, until

SECRET = "the-benchmarks-secret"


def signed(body: bytes) -> bytes:
    signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
    head = f"POST /a HTTP/1.1\r\nHost: here\r\nContent-Type: application/json\r\nX-Signature: {signature}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def send(port: int, requests: Iterator[bytes]) -> list[float]:
    """Keeps one request under way on each connection, and gives the milliseconds that each took."""
    delays: list[float] = []
    senders = [until(lambda: connect(("127.0.0.1", port))) for _ in range(CONNECTIONS)]
    began, answers = [time.perf_counter()] * CONNECTIONS, [b""] * CONNECTIONS
    with selectors.DefaultSelector() as selector:
        for number, sender in enumerate(senders):
            selector.register(sender, selectors.EVENT_READ, number)
            sender.sendall(next(requests))
        while selector.get_map():
            for key, _ in selector.select():
                number = key.data
                piece = senders[number].recv(4096)
                answers[number] += piece
                if not piece or not b"HTTP/1.1 200".startswith(answers[number][:12]):
                    raise SystemExit(f"a webhook was answered with {answers[number]!r}")
                if not answers[number].endswith(b"\r\n\r\nok"):
                    continue
                now = time.perf_counter()
                delays.append((now - began[number]) * 1000)
                began[number], answers[number] = now, b""
                if request := next(requests, None):
                    senders[number].sendall(request)
                else:
                    selector.unregister(senders[number])
                    senders[number].close()
    return delays


def webhooks(stage: Stage, count: int = 50_000) -> None:
    writer = samples.Writer()
    requests = [signed(json.dumps(writer.item()).encode()) for _ in range(count)]
    print(f"\n### {count:,} signed webhooks from {CONNECTIONS} senders, each stored before its answer\n")
    print("| run | requests a second | median ms | 99% ms | CPU s | peak MB |\n|--:|--:|--:|--:|--:|--:|")
    for run in range(stage.runs):
        place, port = stage.place("ours"), free_port()
        options = f'listen: "127.0.0.1:{port}", verify: {{hmac: {{secret: {SECRET}, header: X-Signature}}}}'
        (place / "plugins.yaml").write_text(f"feeds: {{a: {{plugin: webhook, with: {{{options}}}}}}}\n{FILE_SINK}")
        with stage.running(place) as process:
            until(partial(connect, ("127.0.0.1", port))).close()
            start = time.perf_counter()
            delays = send(port, iter(requests))
            rate = count / (time.perf_counter() - start)
            # The threads of the connections have ended, so only the process's own count still has their time.
            cpu, peak = process_seconds(process.pid), megabytes(process.pid, "VmHWM")
        if len(set(stored := ids(place))) != count or len(stored) != count:
            raise SystemExit(f"{len(stored)} records came of {count} webhooks")
        cells = (
            f"{statistics.median(delays):.1f} | {statistics.quantiles(delays, n=100)[-1]:.1f} | {cpu:.2f} | {peak:.0f}"
        )
        print(f"| {run + 1} | {rate:,.0f} | {cells} |", flush=True)


def process_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
