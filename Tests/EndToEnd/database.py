"""A throw-away PostgreSQL on loopback, which a test may stop and start."""

import contextlib
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import PATIENCE, free_port

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), default=None)
# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.getuid() == 0 else None


class Server:
    def __init__(self, folder: Path, primary: "Server | None" = None) -> None:
        """Given a `primary`, it is a standby of that server."""
        assert PROGRAMS, "PostgreSQL is not installed (apt-get install postgresql)"
        self.folder, self.programs, self.port, self.password = folder, PROGRAMS, free_port(), secrets.token_hex(12)
        self.is_running = False
        (folder / "password").write_text(self.password)
        for path in (folder, folder / "password") if OWNER else ():
            shutil.chown(path, OWNER)
        if primary:
            self.password = primary.password
            self.call("pg_basebackup", "-d", primary.url, "-D", "data", "-R", "--no-sync", "-c", "fast")
            return
        access = ["-U", "scheduler", "-A", "scram-sha-256", "--pwfile", "password"]
        self.call("initdb", "-D", "data", "--no-sync", "--no-locale", "-E", "UTF8", *access)

    def call(self, program: str, *arguments: Any) -> None:
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=OWNER, stdout=subprocess.DEVNULL, timeout=PATIENCE, check=True)

    def start(self) -> None:
        if not self.is_running:
            options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
            self.call("pg_ctl", "-D", "data", "start", "-w", "-l", "server.log", "-o", options)
        self.is_running = True

    def crash(self) -> None:
        """Ends it without a word to its clients. The next start recovers from the log."""
        if self.is_running:
            self.call("pg_ctl", "-D", "data", "stop", "-m", "immediate")
        self.is_running = False

    def promote(self) -> None:
        self.call("pg_ctl", "-D", "data", "promote", "-w")

    @property
    def url(self) -> str:
        return f"postgresql://scheduler:{self.password}@127.0.0.1:{self.port}/postgres"

    def empty(self) -> None:
        statement = "set client_min_messages = warning; drop schema public cascade; create schema public"
        self.call("psql", "-qX", self.url, "-c", statement)


@contextlib.contextmanager
def temporary_server() -> Iterator[Server]:
    """A server in a temporary folder. It has not been started yet."""
    with tempfile.TemporaryDirectory(prefix="scheduler-postgres-") as folder:
        server = Server(Path(folder))
        yield server
        server.crash()
