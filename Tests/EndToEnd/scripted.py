"""A web service on loopback that answers each request by a function of it."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from http.server import ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest
from harness import Replier, Reply, Site


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    time: float

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


class Scripted(ThreadingHTTPServer):
    """`answers` has, for each path, a reply, a body, or a function from the request to one of those."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers: dict[str, Any] = {}
        self.requests: list[Request] = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __setitem__(self, path: str, answer: Any) -> None:
        self.answers[path] = answer

    def to(self, path: str) -> list[Request]:
        return [request for request in self.requests if request.path == path]


class Handler(Replier):
    server: Scripted

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, self.path, self.headers, body, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.answers.get(request.path, Reply({"message": "no such page"}, 404))
        answer = answer(request) if callable(answer) else answer
        self.send(answer if isinstance(answer, Reply) else Reply(answer))

    do_POST = do_PUT = do_GET


@pytest.fixture(name="service")
def scripted_service() -> Iterator[Scripted]:
    """A test module that imports this gets it as `service`, and as `$URL` in its configurations."""
    with Scripted() as service:
        yield service
        service.shutdown()


def in_turn(*answers: Any) -> Callable[[Request], Any]:
    """The last answer repeats."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def items(*ids: Any) -> list[dict[str, Any]]:
    return [{"id": id} for id in ids]


def redirect(location: str, status: int = 302, **headers: str) -> Reply:
    return Reply("", status, headers={"Location": location} | {k.replace("_", "-"): v for k, v in headers.items()})


def feed(site: Site, options: str, keys: str = "", plugin: str = "http") -> None:
    """Configures the feed `a` for the path `/a`. Its records go to stdout, and its errors to a file."""
    site.configure(
        "feeds:\n"
        f"  a: {{plugin: {plugin}, retry: {{attempts: 3, backoff: 10ms}}, {keys + ',' if keys else ''}\n"
        f'    with: {{url: "$URL/a", {options}}}}}\n'
        "sinks: {out: {type: stdout}, bad: {type: file, path: errors.ndjson, from: errors}}\n"
    )


def assert_hidden(site: Site, secret: str, *printed: str) -> None:
    """The secret is in nothing that was printed, in no saved record and in no recording."""
    files = [path for path in site.folder.rglob("*") if path.is_file() and path.suffix in (".ndjson", ".http")]
    assert [text for text in [*printed, *(path.read_text() for path in files)] if secret in text] == []


def failure(site: Site) -> dict[str, Any]:
    """Polls once, expects that to fail, and returns the `data` of the error."""
    site.call("run", "--once", status=1)
    return json.loads((site.folder / "errors.ndjson").read_text().splitlines()[-1])["data"]
