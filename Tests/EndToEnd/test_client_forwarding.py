"""Requests on PostgreSQL, where each reaches its node as a row of the database."""

import subprocess
from collections.abc import Iterator

import pytest
from database import Server, temporary_server
from harness import Service, Site, until

SECRETS = {"FIRST_TOKEN": "s3cr3t-9f8e7d6c", "SECOND_TOKEN": "s3cr3t-0a1b2c3d"}


@pytest.fixture
def database() -> Iterator[Server]:
    with temporary_server() as server:
        server.start()
        yield server


def test_fetch_polls_the_one_value_whose_key_holds_that_secret(site: Site, service: Service, database: Server) -> None:
    site.environment |= {"DATABASE": database.url, **SECRETS}
    for name in ["plain", *SECRETS.values()]:
        service[f"/{name}"] = []
    site.configure("""
        state: {url: "${DATABASE}"}
        feeds:
          a:
            plugin: http
            every: 1h
            forEach: [plain, "${FIRST_TOKEN}", "${SECOND_TOKEN}"]
            with: {url: "$URL/{{ $each }}"}
        sinks: {bus: {type: socket, path: scheduler.sock}}
    """)
    site.start()
    until(lambda: site.status()["feeds"].get("a", {}).get("polls") == 3, "the first polls")
    service.requests.clear()
    for count, key in enumerate([SECRETS["SECOND_TOKEN"], "plain"], start=4):
        site.call("fetch", "a", "--each", key)
        until(lambda count=count: site.status()["feeds"]["a"]["polls"] >= count, "the poll")
    assert service.requests == ["/" + SECRETS["SECOND_TOKEN"], "/plain"]

    query = "select encode(value, 'escape') from scheduler_state"
    stored = subprocess.run(["psql", "-AtX", database.url, "-c", query], capture_output=True, check=True).stdout
    assert b'["fetch","a","plain"]' in stored.splitlines()
    assert b"s3cr3t" not in stored
