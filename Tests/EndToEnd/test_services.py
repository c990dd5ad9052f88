"""Services that need a real connection to show their faults: broken HTTP/2, and many large replies at once."""

import contextlib
import re
import socket
import socketserver
import ssl
import struct
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from harness import PATIENCE, Handler, Reply, Site, column, until

Behaviour = Callable[[ssl.SSLSocket], None]

RST_STREAM, SETTINGS, GOAWAY = 3, 4, 7
INTERNAL_ERROR = struct.pack(">I", 2)


def send_frame(connection: ssl.SSLSocket, kind: int, stream: int, payload: bytes = b"") -> None:
    connection.sendall(struct.pack(">IBI", len(payload) << 8 | kind, 0, stream) + payload)


def say_nothing(connection: ssl.SSLSocket) -> None:
    while connection.recv(4096):
        pass


def hang_up(connection: ssl.SSLSocket) -> None:
    connection.shutdown(socket.SHUT_RDWR)


def send_rubbish(connection: ssl.SSLSocket) -> None:
    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    say_nothing(connection)


def reset_the_stream(connection: ssl.SSLSocket) -> None:
    send_frame(connection, SETTINGS, 0)
    send_frame(connection, RST_STREAM, 1, INTERNAL_ERROR)
    say_nothing(connection)


def go_away(connection: ssl.SSLSocket) -> None:
    send_frame(connection, SETTINGS, 0)
    send_frame(connection, GOAWAY, 0, struct.pack(">I", 1) + INTERNAL_ERROR)


@contextlib.contextmanager
def service_with_http2(site: Site, behave: Behaviour) -> Iterator[str]:
    """An HTTPS service that offers HTTP/2 and then misbehaves, but answers well in HTTP/1.1. It gives its URL."""
    key = ["-newkey", "ed25519", "-nodes", "-keyout", "key.pem"]
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    site.execute(["openssl", "req", "-x509", *key, *names, "-out", "ca.pem"])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(site.folder / "ca.pem", site.folder / "key.pem")
    context.set_alpn_protocols(["h2", "http/1.1"])

    class Connection(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError), context.wrap_socket(self.request, server_side=True) as connection:
                connection.recv(4096)
                if connection.selected_alpn_protocol() == "h2":
                    behave(connection)
                else:
                    connection.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n[{"id":1}]')
                    say_nothing(connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()


@pytest.mark.parametrize("behave", [say_nothing, hang_up, send_rubbish, reset_the_stream, go_away])
def test_the_try_after_a_failure_in_http2_is_made_in_http1(site: Site, behave: Behaviour) -> None:
    with service_with_http2(site, behave) as url:
        site.configure(f"""
            feeds:
              a:
                plugin: http
                timeout: 3s
                retry: {{attempts: 2, backoff: 1ms}}
                with: {{url: "{url}", tls: {{ca: ca.pem}}}}
        """)
        assert column(site.once(), "id") == ["1"]


def test_many_large_replies_at_once_take_the_memory_of_a_few(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    count, megabytes = 40, 6
    padding = b" " * (megabytes << 20)
    all_are_nearly_sent = threading.Barrier(count)

    def answer(handler: Handler) -> None:
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + padding)
        all_are_nearly_sent.wait(PATIENCE)
        handler.wfile.write(b'[{"id": 1}]')

    monkeypatch.setattr(Handler, "do_GET", answer)
    site.configure(f"""
        budgets: {{127.0.0.1: {{connections: {count}}}}}
        feeds:
          a: {{plugin: http, every: 1h, forEach: {list(range(count))}, with: {{url: "$URL/large"}}}}
    """)
    running = site.start()
    running.wait_for_records(count)
    peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{running.process.pid}/status").read_text())[0]
    assert int(peak) // 1024 < count * megabytes * 2 // 3

    def open_files() -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            return [str(link.readlink()) for link in Path(f"/proc/{running.process.pid}/fd").iterdir()]
        return ["(deleted)"]

    until(lambda: not any(name.endswith("(deleted)") for name in open_files()), "the temporary files to be closed")


def test_a_signature_that_marvel_echoes_is_masked(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(Handler, "do_GET", lambda self: self.send(Reply({"message": f"{self.path} is unknown"}, 404)))
    site.configure("""
        feeds:
          a: {plugin: marvel, with: {baseURL: "$URL", publicKey: public-of-the-test, privateKey: private-of-the-test}}
    """)
    assert "hash=*** is unknown" in site.call("run", "--once", status=1).err
