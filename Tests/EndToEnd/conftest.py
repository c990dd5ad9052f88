"""The fixtures of all end-to-end tests. They run the program at $SCHEDULER, by default the debug build."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import PROGRAM, Service, Site
from web_site import Web


def pytest_sessionstart() -> None:
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"there is no program at {PROGRAM}: build it, or set SCHEDULER")


@pytest.fixture
def service() -> Iterator[Service]:
    with Service() as service:
        yield service
        service.shutdown()


@pytest.fixture
def site(service: Service) -> Iterator[Site]:
    # pytest's own folders are named for the test, and can be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="scheduler-test-") as scratch:
        site = Site(Path(scratch), service)
        yield site
        site.close()


@pytest.fixture
def web(site: Site) -> Iterator[Web]:
    web = Web(site)
    yield web
    for connection in web.connections:
        connection.close()
