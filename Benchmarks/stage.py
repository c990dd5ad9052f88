"""What every work stands on: the program, a folder, and nginx on loopback."""

from __future__ import annotations

import json
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from measuring import Contender

CONNECTIONS = 32
PEERS = Path(__file__).resolve().parent / "peers"
FILE_SINK = "sinks: {out: {type: file, path: out.ndjson}}\n"

Value = TypeVar("Value")


@dataclass
class Stage:
    program: Path
    folder: Path
    runs: int
    # Both serve `www`; only the first sends validators.
    url: str
    url_without_validators: str
    skips_slow_peers: bool = False

    def chosen(self, contenders: list[Contender]) -> list[Contender]:
        return [contender for contender in contenders if not (contender.is_slow and self.skips_slow_peers)]

    @property
    def www(self) -> Path:
        return self.folder / "www"

    def place(self, name: str) -> Path:
        """An empty folder."""
        place = self.folder / name
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        return place

    def ours(self, name: str, configuration: str, label: str = "scheduler") -> Contender:
        """`run --once` from no state, into a file."""
        place = self.place(name)
        budget = f"budgets: {{127.0.0.1: {{connections: {CONNECTIONS}}}}}\n"
        (place / "plugins.yaml").write_text(configuration + budget + FILE_SINK)
        return Contender(label, [self.program, "run", "--once"], place, lambda: forget(place), lambda: ids(place))

    def curl(self, urls: list[str], *options: str) -> Contender:
        place = self.place("curl")
        (place / "urls").write_text("".join(f'url = "{url}"\noutput = "/dev/null"\n' for url in urls))
        parallel = ["--parallel", "--parallel-immediate", "--parallel-max", str(CONNECTIONS)]
        return Contender("curl (the floor)", ["curl", "-sf", *parallel, *options, "-K", "urls"], place)

    @contextmanager
    def running(self, place: Path) -> Iterator[subprocess.Popen[bytes]]:
        process = subprocess.Popen([self.program, "run"], cwd=place, stderr=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def forget(place: Path) -> None:
    """Removes all that a contender has written."""
    for path in place.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in ("plugins.yaml", "urls"):
            path.unlink()


def ids(place: Path) -> list[str]:
    path = place / "out.ndjson"
    if not path.exists():
        return []
    with path.open("rb") as lines:
        return [json.loads(line)["id"] for line in lines]


def until(attempt: Callable[[], Value | None], seconds: float = 300) -> Value:
    deadline = time.monotonic() + seconds
    while (result := attempt()) is None:
        if time.monotonic() > deadline:
            raise SystemExit(f"nothing came of waiting {seconds} s")
        time.sleep(0.002)
    return result


def connect(address: str | tuple[str, int]) -> socket.socket | None:
    client = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
    if client.connect_ex(address) == 0:
        return client
    client.close()
    return None


def ask(path: Path, request: dict[str, Any]) -> Any:
    with until(lambda: connect(str(path))) as client:
        client.sendall(json.dumps(request).encode() + b"\n")
        return next(reply for line in client.makefile("rb") if "op" in (reply := json.loads(line)))


def megabytes(pid: int, measure: str = "VmRSS") -> float:
    return int(re.findall(rf"{measure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def nginx(folder: Path) -> Iterator[tuple[str, str]]:
    """Serves `www` at two URLs: with validators, and without."""
    first, second = free_port(), free_port()
    (folder / "www").mkdir()
    temporary = " ".join(
        f"{kind}_temp_path nginx-temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr;
        events {{ worker_connections 1024; }}
        http {{
          access_log off; root www; sendfile on; tcp_nopush on; keepalive_requests 1000000; {temporary}
          types {{ application/json json; application/rss+xml rss; application/x-ndjson ndjson; text/csv csv; }}
          server {{ listen 127.0.0.1:{first}; }}
          server {{ listen 127.0.0.1:{second}; etag off; if_modified_since off; add_header Last-Modified ""; }}
        }}
    """)
    server = subprocess.Popen(
        [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    )
    try:
        until(lambda: connect(("127.0.0.1", second)), 10).close()
        yield f"http://127.0.0.1:{first}", f"http://127.0.0.1:{second}"
    finally:
        server.terminate()
        server.wait()
