"""200,000 records from a URL into a table, against dlt's merge into the same kind of database."""

from __future__ import annotations

import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import samples
from cluster import database, sql
from measuring import Contender, compare
from stage import PEERS, Stage, forget

RECORDS = 200_000
CONFIGURATION = """
feeds:
  items: {{plugin: http, emit: [added, changed, removed], with: {{url: "{url}", items: .items}}}}
sinks:
  table:
    type: sql
    url: "{database}"
    table: items
    key: [url]
    columns:
      url: .url
      title: .title
      summary: .summary
      author: .author
      published_at: .publishedAt
      tags: .tags
      score: .data.score
limits: {{bodySize: 1GB}}
"""


def sqlite_urls(path: Path) -> list[str]:
    with closing(sqlite3.connect(path)) as file:
        return [url for (url,) in file.execute("select url from items")]


def contenders(stage: Stage, ours_url: str, peer_url: str, empty: Callable[[], object]) -> tuple[Contender, Contender]:
    url = f"{stage.url}/table/0.json"
    ours, peer = stage.place("ours"), stage.place("dlt")
    (ours / "plugins.yaml").write_text(CONFIGURATION.format(url=url, database=ours_url))

    def start_afresh(folder: Path) -> None:
        forget(folder)
        empty()

    command: list[str | Path] = [sys.executable, PEERS / "dlt_merge.py", url, peer_url]
    return (
        Contender("scheduler", [stage.program, "run", "--once"], ours, lambda: start_afresh(ours)),
        Contender("dlt", command, peer, lambda: start_afresh(peer), is_slow=True),
    )


def tables(stage: Stage) -> None:
    expected = [item["url"] for item in samples.json_pages(stage.www / "table", 1, size=RECORDS)]
    ours, peer = contenders(stage, "sqlite:items.db", "sqlite:///items.db", lambda: None)
    ours.items = lambda: sqlite_urls(ours.folder / "items.db")
    peer.items = lambda: sqlite_urls(peer.folder / "items.db")
    compare(f"{RECORDS:,} records into SQLite", stage.chosen([ours, peer]), expected, stage.runs)

    with database() as url:
        empty = "set client_min_messages = warning; drop table if exists items; drop schema if exists main cascade"
        ours, peer = contenders(stage, url, url, lambda: sql(url, empty))
        ours.items = lambda: sql(url, "select url from items").split()
        peer.items = lambda: sql(url, "select url from main.items").split()
        compare(f"{RECORDS:,} records into PostgreSQL", stage.chosen([ours, peer]), expected, stage.runs)
