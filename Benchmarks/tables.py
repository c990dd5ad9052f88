"""200,000 records from a URL into a table, against dlt's merge into the same kind of database."""

from __future__ import annotations

import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import samples
from cluster import database, sql
from measuring import Contender, compare
from stage import PEERS, Stage, forget

RECORDS = 200_000
CONFIGURATION = """
feeds:
  items: {{plugin: http, emit: [{emit}], with: {{url: "{url}", items: .items}}}}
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


def postgres_urls(database_url: str, table: str) -> list[str]:
    return sql(database_url, f"select url from {table}").split()


def contenders(stage: Stage, ours_url: str, peer_url: str, empty: Callable[[], object]) -> list[Contender]:
    """A merge deletes nothing. To delete, a feed must also store each record, so that is measured apart."""
    url = f"{stage.url}/table/0.json"

    def contender(name: str, command: list[str | Path], folder: Path) -> Contender:
        def start_afresh() -> None:
            forget(folder)
            empty()

        return Contender(name, command, folder, start_afresh)

    def ours(name: str, folder: Path, emit: str) -> Contender:
        (folder / "plugins.yaml").write_text(CONFIGURATION.format(url=url, database=ours_url, emit=emit))
        return contender(name, [stage.program, "run", "--once"], folder)

    merging = ours("scheduler", stage.place("ours"), "added, changed")
    mirroring = ours("scheduler, also ready to delete", stage.place("mirror"), "added, changed, removed")
    peer = contender("dlt", [sys.executable, PEERS / "dlt_merge.py", url, peer_url], stage.place("dlt"))
    mirroring.is_slow = peer.is_slow = True
    return stage.chosen([merging, mirroring, peer])


def tables(stage: Stage) -> None:
    expected = [item["url"] for item in samples.json_pages(stage.www / "table", 1, size=RECORDS)]
    chosen = contenders(stage, "sqlite:items.db", "sqlite:///items.db", lambda: None)
    for each in chosen:
        each.items = partial(sqlite_urls, each.folder / "items.db")
    compare(f"{RECORDS:,} records into SQLite", chosen, expected, stage.runs)

    with database() as url:
        empty = "set client_min_messages = warning; drop table if exists items; drop schema if exists main cascade"
        chosen = contenders(stage, url, url, lambda: sql(url, empty))
        for each in chosen:
            each.items = partial(postgres_urls, url, "main.items" if each.name == "dlt" else "items")
        compare(f"{RECORDS:,} records into PostgreSQL", chosen, expected, stage.runs)
