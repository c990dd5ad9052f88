"""One feed for each item of another: the recipe, and values that are spread over several nodes."""

import json
import re
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from database import Server
from harness import ROOT, Record, Reply, Site, column, until
from manual import blocks
from nodes import Cluster, Counter, Node


@pytest.fixture
def counter() -> Iterator[Counter]:
    with Counter() as service:
        yield service
        service.shutdown()


@pytest.fixture
def cluster(site: Site, counter: Counter) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="scheduler-postgres-") as folder:
        server = Server(Path(folder))
        server.start()
        server.empty()
        yield Cluster(site, counter, server.url)
        server.crash()


def test_the_recipe_follows_the_issues_of_every_repository(site: Site, counter: Counter) -> None:
    def repo(number: int, name: str, **more: object) -> Record:
        return {"id": number, "full_name": f"example/{name}", "has_issues": True, "archived": False, **more}

    def issue(number: int, day: int, **more: object) -> Record:
        return {"id": number, "title": f"Issue {number}", "updated_at": f"2026-03-0{day}T00:00:00Z", **more}

    def run() -> list[tuple[str, str | None]]:
        counter.log.clear()
        site.once()
        return sorted(
            (request.path.split("/")[3], request.query.get("since")) for request in counter.requests("/repos")
        )

    [block] = blocks(ROOT / "docs/recipes/nested.md")
    site.configure(re.sub(r"https://[\w.-]+", counter.url, block.text))
    site.write(".env", "GITHUB_TOKEN=sample-token")
    lists = {
        "example": [repo(1, "tea"), repo(2, "rye"), repo(3, "wiki", has_issues=False)],
        "tea": [issue(10, 1), issue(11, 2, pull_request={})],
        "rye": [issue(20, 3)],
    }
    counter.answer = lambda request: Reply(lists[request.path.split("/")[-2]])
    assert run() == [("rye", None), ("tea", None)]

    lists["example"] = [repo(1, "tea"), repo(2, "rye", archived=True), repo(4, "oat")]
    lists |= {"tea": [issue(10, 4)], "oat": [issue(40, 1)]}
    assert run() == [("oat", None), ("tea", "2026-03-02T00:00:00Z")]
    lines = [json.loads(line) for line in (site.folder / "issues.ndjson").read_text().splitlines()]
    assert sorted((line["parent"], line["id"], line["change"]) for line in lines) == [
        ("1", "10", "added"),
        ("1", "10", "changed"),
        ("2", "20", "added"),
        ("4", "40", "added"),
    ]


def test_values_spread_over_nodes_and_outlast_one_that_leaves(cluster: Cluster) -> None:
    def wait_for_leaves(node: Node, numbers: range) -> None:
        until(lambda: len(node.lines()) >= numbers.stop, f"{numbers.stop} records")
        assert sorted(column(node.lines(), "each")) == sorted(f"{n}//item/{n}" for n in range(numbers.stop))
        for feed in ("items", "leaves"):
            until(lambda feed=feed: node.ask("status")["feeds"][feed]["each"] == len(numbers), f"the values of {feed}")

    listed = range(0)
    cluster.service.answer = lambda request: Reply([{"id": n} for n in listed]) if request.path == "/list" else None
    cluster.configure(
        """
        feeds:
          list: {plugin: http, every: 200ms, emit: [added, removed], with: {url: "$URL/list"}}
          items: {plugin: http, every: never, forEach: {from: list}, with: {url: "$URL/item/{{ $each.id }}"}}
          leaves: {plugin: http, every: 500ms, forEach: {from: items}, with: {url: "$URL/leaf/{{ $each.each }}"}}
        """,
        sinks="out: {type: file, path: out.ndjson, from: leaves}",
    )
    first, second = cluster.start_all(2)
    listed = range(30)
    wait_for_leaves(first, listed)
    assert len(cluster.service.requests("/item/")) == 30
    # A node's rate counts only the records that it has emitted itself.
    assert all(node.ask("status")["feeds"]["leaves"]["perHour"] > 0 for node in (first, second))

    listed = range(20, 40)
    wait_for_leaves(first, listed)
    assert second.running.stop(signal.SIGTERM) == 0
    since = time.monotonic()
    listed = range(20, 45)
    wait_for_leaves(first, listed)
    wanted = {f"/leaf/{n}" for n in listed}
    until(lambda: {request.path for request in cluster.service.requests("/leaf/", since + 1)} == wanted, "the polls")
