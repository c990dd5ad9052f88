"""The sources that keep a connection open through the gate: `sse` and `websocket`."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

from harness import PATIENCE, Reply, Service, Site, column, until
from push_servers import PASSWORD, certificate, configure, event_server, kill, saved
from websockets.sync.server import ServerConnection, serve


def test_a_flood_of_events_arrives_once_and_in_order_through_kills(site: Site) -> None:
    count, allowed, is_over = 6000, 0, threading.Event()

    def stream(request: BaseHTTPRequestHandler) -> Iterator[str]:
        numbers = range(int(request.headers["Last-Event-ID"] or 0) + 1, allowed + 1)
        yield "".join(f'id: {n}\ndata: {{"padding": "{"x" * 500}"}}\n\n' for n in numbers)
        is_over.wait(PATIENCE)

    with event_server(stream) as url:
        configure(site, f'a: {{plugin: sse, with: {{url: "{url}"}}}}')
        for allowed in (2000, 4000):
            running = site.start()
            saved(site, allowed - 1500)
            kill(running)
        allowed = count
        site.start()
        assert column(saved(site, count), "id") == [str(n + 1) for n in range(count)]
        is_over.set()


def test_streams_pass_the_gate_but_keep_none_of_its_connections(site: Site, service: Service) -> None:
    is_over, keys = threading.Event(), list[str | None]()

    def stream(request: BaseHTTPRequestHandler) -> Iterator[str]:
        keys.append(request.headers["Authorization"])
        yield f"id: {request.path}\ndata: 1\n\n"
        is_over.wait(PATIENCE)

    with event_server(stream) as url:
        service["/moved"] = Reply("", 302, headers={"Location": url + "/secret"})
        configure(
            site,
            f'a: {{plugin: sse, forEach: [1, 2, 3], with: {{url: "{url}/{{{{ $each }}}}", auth: {{bearer: hush}}}}}}',
            'b: {plugin: sse, with: {url: "$URL/moved"}}',
            more="limits: {connections: 1}",
        )
        site.start()
        assert sorted(column(saved(site, 3), "id")) == ["/1", "/2", "/3"]
        assert "private address" in saved(site, 1, "errors")[0]["data"]["message"]
        assert keys == ["Bearer hush"] * 3
        is_over.set()


def test_a_reply_that_is_no_stream_and_a_silent_one_are_failures(site: Site, service: Service) -> None:
    is_over = threading.Event()

    def silent(request: BaseHTTPRequestHandler) -> Iterator[str]:
        yield "data: " + "x" * 2000 + "\n\n"
        is_over.wait(PATIENCE)

    with event_server(silent) as url:
        service["/a"] = {"id": 1}
        feeds = 'a: {plugin: sse, with: {url: "$URL/a"}}', f'b: {{plugin: sse, with: {{url: "{url}", idle: 500ms}}}}'
        configure(site, *feeds, more="limits: {bodySize: 1KB}")
        site.start()
        wanted = {("a", "decoding"), ("b", "limit"), ("b", "timeout")}
        until(lambda: {(e["feed"], e["data"]["type"]) for e in saved(site, name="errors")} == wanted, "the errors")
        is_over.set()


@contextlib.contextmanager
def websocket_server(handle: Callable[[ServerConnection], None], **settings: Any) -> Iterator[int]:
    with serve(handle, "127.0.0.1", 0, **settings) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1]


def test_a_websocket_over_tls_sends_its_messages_answers_pings_and_comes_back(site: Site) -> None:
    heard, long = list[Any](), "y" * 600_000

    def handle(client: ServerConnection) -> None:
        assert client.request is not None
        heard.append((client.request.headers["Authorization"], json.loads(client.recv()), client.recv() == long))
        if len(heard) > 1:
            return client.close(4001, "your key has expired")
        assert client.ping().wait(PATIENCE)
        client.send(['{"id": 0, "title": ', f'"{long}"}}'])
        for number in range(1, 2000):
            client.send(json.dumps({"id": number, "title": "x" * 300}).encode())

    with websocket_server(handle, ssl=certificate(site)) as port:
        options = f"tls: {{ca: cert.pem}}, auth: {{bearer: {PASSWORD}}}, send: [{{join: tea}}, {long}]"
        configure(site, f'a: {{plugin: websocket, with: {{url: "wss://127.0.0.1:{port}", {options}}}}}')
        running = site.start()
        records = saved(site, 2000)
        assert column(records, "id") == [str(number) for number in range(2000)] and records[0]["title"] == long
        assert "the code 4001: your key has expired" in saved(site, 1, "errors")[0]["data"]["message"]
        assert heard[:2] == [(f"Bearer {PASSWORD}", {"join": "tea"}, True)] * 2
        kill(running)


def test_a_websocket_that_cannot_work_says_why(site: Site, service: Service) -> None:
    def handle(client: ServerConnection) -> None:
        client.send("x" * 2000)
        with contextlib.suppress(Exception):
            client.recv()

    with (
        websocket_server(handle) as plain,
        websocket_server(handle, ssl=certificate(site)) as secure,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        service["/a"] = Reply({"message": "who are you"}, 401)
        urls = {
            "long": f"ws://127.0.0.1:{plain}",
            "untrusted": f"wss://127.0.0.1:{secure}",
            "refused": f"ws://127.0.0.1:{service.server_port}/a",
            "mute": f"ws://127.0.0.1:{other.getsockname()[1]}",
        }
        feeds = [f'{name}: {{plugin: websocket, timeout: 2s, with: {{url: "{url}"}}}}' for name, url in urls.items()]
        configure(site, *feeds, more="limits: {bodySize: 1KB}\ndefaults: {retry: {attempts: 1}}")
        running = site.start()
        until(lambda: len(set(column(saved(site, name="errors"), "feed"))) == 4, "four errors")
        messages = {error["feed"]: error["data"]["message"] for error in saved(site, name="errors")}
        kill(running)
    assert "limits.bodySize" in messages["long"] and "certificate" in messages["untrusted"]
    assert "401: who are you" in messages["refused"] and "within 2s" in messages["mute"]


def test_fetched_data_cannot_choose_a_server(site: Site) -> None:
    configure(
        site,
        'hosts: {plugin: values, with: {items: [{id: "127.0.0.1"}]}}',
        'a: {plugin: websocket, forEach: {from: hosts}, with: {url: "ws://{{ $each.id }}:$PORT/"}}'.replace(
            "$PORT", str(site.service.server_port)
        ),
    )
    site.start()
    assert "may not choose the host" in saved(site, 1, "errors")[0]["data"]["message"]
    assert site.service.requests == []
