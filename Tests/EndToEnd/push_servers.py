"""Real servers on loopback for the sources that push and for the mail and MQTT sinks, and what their tests share."""

import contextlib
import email
import email.policy
import getpass
import http.client
import json
import shutil
import socket
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from harness import PATIENCE, Record, Running, Site, free_port, until

PASSWORD = "a-password-of-the-test"
FILES = """
sinks:
  out: {type: file, path: out.ndjson}
  errors: {type: file, path: errors.ndjson, from: errors}
  health: {type: file, path: health.ndjson, from: health}
"""
# Takes a worker a noticeable time, so that an acknowledgement that came too early would be seen.
SLOW_FILTER = "[range(100000)] | length > 0"


def configure(site: Site, *feeds: str, more: str = "") -> None:
    site.configure(f"feeds: {{{', '.join(feeds)}}}\n{more}{FILES}")


def saved(site: Site, count: int = 0, name: str = "out") -> list[Record]:
    """The records of one of the `FILES`, once there are at least so many."""
    path = site.folder / f"{name}.ndjson"

    def lines() -> list[str]:
        return path.read_text().split("\n")[:-1] if path.exists() else []

    until(lambda: len(lines()) >= count, f"{count} records in {path.name}")
    return [json.loads(line) for line in lines()]


def kill(running: Running) -> None:
    running.process.kill()
    running.process.wait()


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def post(port: int, path: str, body: Any, headers: dict[str, str] | None = None) -> int:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        content = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request("POST", path, content, {"Content-Type": "application/json", **(headers or {})})
        return connection.getresponse().status


def certificate(site: Site) -> ssl.SSLContext:
    """Makes `cert.pem` and `key.pem` for 127.0.0.1, and gives a server's context with them."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    site.execute([*command.split(), "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(site.folder / "cert.pem", site.folder / "key.pem")
    return context


@contextlib.contextmanager
def event_server(stream: Callable[[BaseHTTPRequestHandler], Iterator[str]]) -> Iterator[str]:
    """Sends each piece that `stream` gives at once, and then ends the reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            with contextlib.suppress(OSError):
                for piece in stream(self):
                    self.wfile.write(piece.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Broker:
    """Mosquitto, for the user `ada`. It has a second port for TLS, and ends with the site."""

    def __init__(self, site: Site) -> None:
        self.site, self.port, self.tls_port = site, free_port(), free_port()
        self.options = f'url: "mqtt://127.0.0.1:{self.port}", user: ada, password: {PASSWORD}'
        self.client = ["-h", "127.0.0.1", "-p", str(self.port), "-u", "ada", "-P", PASSWORD, "-q", "1"]
        certificate(site)
        site.execute(["mosquitto_passwd", "-c", "-b", "users", "ada", PASSWORD])

    def start(self, allows_anyone: bool = False) -> "Broker":
        settings = f"""
            user {getpass.getuser()}
            password_file users
            allow_anonymous {str(allows_anyone).lower()}
            max_queued_messages 0
            log_type subscribe
            log_type unsubscribe
            listener {self.port} 127.0.0.1
            listener {self.tls_port} 127.0.0.1
            certfile cert.pem
            keyfile key.pem
        """
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.running = self.site.spawn(program, "-c", self.site.write("broker.conf", settings))
        until(lambda: is_open(self.tls_port), "mosquitto")
        return self

    def wait_for_subscription(self, topic: str, times: int = 1) -> None:
        self.running.wait_for_log(f" 1 {topic}\n", times)

    def publish(self, topic: str, *lines: str) -> None:
        command = ["mosquitto_pub", *self.client, "-t", topic, "-l"]
        subprocess.run(command, input="\n".join(lines) + "\n", text=True, check=True, timeout=PATIENCE)

    def subscribe(self) -> Running:
        """Prints each message as its topic, a space and its payload."""
        before = self.running.output.err.count(" 1 #\n")
        subscriber = self.site.spawn("mosquitto_sub", *self.client, "-t", "#", "-v")
        self.wait_for_subscription("#", before + 1)
        return subscriber


class MailServer:
    """aiosmtpd. `refusals` has the reply to a recipient's address or to a subject, where that is not 250."""

    def __init__(self, **settings: Any) -> None:
        self.port = free_port()
        self.refusals: dict[str, str] = {}
        self.mails: list[EmailMessage] = []
        self.recipients: list[list[str]] = []
        self.tried_ids: list[str] = []
        self.logins: list[tuple[str, str]] = []
        scheme = "smtps" if "ssl_context" in settings else "smtp"
        self.options = f'type: email, url: "{scheme}://127.0.0.1:{self.port}", sender: bot@example.com'
        self.controller = Controller(
            self, "127.0.0.1", self.port, authenticator=self.sign_in, ready_timeout=PATIENCE, **settings
        )

    def __enter__(self) -> "MailServer":
        self.controller.start()
        return self

    def __exit__(self, *error: Any) -> None:
        self.controller.stop()

    @property
    def subjects(self) -> list[str]:
        return [str(mail["Subject"]) for mail in self.mails]

    def sign_in(self, server: Any, session: Any, envelope: Any, mechanism: str, given: Any) -> AuthResult:
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=given.password.decode() == PASSWORD, handled=False)

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: Any) -> str:
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 ok")

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.tried_ids.append(str(mail["Message-ID"]))
        if refusal := self.refusals.get(str(mail["Subject"])):
            return refusal
        self.recipients.append(envelope.rcpt_tos)
        self.mails.append(mail)
        return "250 queued"


def content(mail: EmailMessage, form: str) -> str:
    part = mail.get_body((form,))
    assert part is not None, f"the mail has no {form} form"
    return str(part.get_content()).replace("\r\n", "\n")
