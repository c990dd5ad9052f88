"""Sinks whose file goes away, whose reader comes late, or whose options cannot do what was meant."""

import random
import sqlite3
from contextlib import closing

import feedparser
import pytest
from harness import Site, column, free_port, until

FEED = 'feeds: {a: {plugin: http, with: {url: "$URL/a"}}}\n'


def test_a_sqlite_file_that_is_deleted_is_made_again(site: Site) -> None:
    def rows() -> list[tuple[int]]:
        try:
            with closing(sqlite3.connect(f"file:{site.folder}/shop.db?mode=ro", uri=True)) as database:
                return database.execute("select n from log").fetchall()
        except sqlite3.OperationalError:
            return []

    site.configure(
        FEED + 'sinks: {it: {type: sql, url: "sqlite:shop.db", table: log, mode: append, columns: {n: .data.id}}}'
    )
    site.service["/a"] = [{"id": 1}]
    site.start()
    until(lambda: rows() == [(1,)], "the first row")
    for path in site.folder.glob("shop.db*"):
        path.unlink()
    site.service["/a"] = [{"id": 2}]
    site.call("fetch", "a")
    until(lambda: rows() == [(2,)], "the second row, in a new file")


def test_the_web_sink_keeps_atom_entries_that_were_trimmed_before_the_first_request(site: Site) -> None:
    address = f"127.0.0.1:{free_port()}"
    site.configure(FEED + f"state: {{keep: 2s}}\nsinks: {{web: {{type: web, listen: '{address}'}}}}")
    site.service["/a"] = [{"id": 1}, {"id": 2}, {"id": 3}]
    site.start()
    until(lambda: column(site.call("history", "a").records, "id") == ["3"], "the trimming")
    assert column(feedparser.parse(f"http://{address}/feeds/a.atom").entries, "title") == ["3", "2", "1"]


def test_the_web_sink_keeps_atom_entries_that_a_busy_feed_has_pushed_out_of_the_journal(site: Site) -> None:
    address = f"127.0.0.1:{free_port()}"
    site.configure(f"""
        feeds:
          a: {{plugin: http, with: {{url: "$URL/a"}}}}
          busy: {{plugin: http, with: {{url: "$URL/busy"}}}}
        state: {{maxSize: 2MB}}
        sinks: {{web: {{type: web, listen: '{address}'}}}}
    """)
    site.service["/a"] = [{"id": 1}, {"id": 2}, {"id": 3}]
    site.service["/busy"] = []
    site.start()
    until(lambda: len(site.call("history", "a").records) == 3, "the first poll")
    noise = random.Random(1)
    site.service["/busy"] = [{"id": number, "noise": noise.randbytes(2000).hex()} for number in range(1000)]
    site.call("fetch", "busy")
    until(lambda: column(site.call("history", "a").records, "id") == ["3"], "the trimming")
    assert column(feedparser.parse(f"http://{address}/feeds/a.atom").entries, "title") == ["3", "2", "1"]


def test_many_records_of_one_item_push_no_other_entry_out_of_the_web_sinks_atom_feed(site: Site) -> None:
    address = f"127.0.0.1:{free_port()}"
    site.configure(
        FEED + "streams: {s: {from: a, steps: [map: {id: .title}]}}\n"
        f"sinks: {{web: {{type: web, listen: '{address}', from: s}}}}"
    )
    quiet = [{"id": title, "title": title} for title in ("first", "second")]
    site.service["/a"] = quiet + [{"id": number, "title": "busy", "text": "x" * 8000} for number in range(1200)]
    site.start()
    until(lambda: [r["data"]["id"] for r in site.call("history", "s", "--last", "1").records] == [1199], "the poll")
    assert column(feedparser.parse(f"http://{address}/feeds/s.atom").entries, "title") == ["busy", "second", "first"]


def test_an_empty_ntfy_token_is_none(site: Site) -> None:
    site.configure(FEED + 'sinks: {it: {type: ntfy, url: "$URL/topic", token: "${TOKEN:-}"}}')
    site.service["/a"] = [{"id": 1}]
    site.service["/topic"] = {}
    site.once()
    assert site.service.requests == ["/a", "/topic"]
    assert "Authorization" not in site.service.headers[-1]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ('type: sql, url: "sqlite:shop.db", table: "{{ .feed }}"', "'table' takes no template"),
        ('type: sql, url: "sqlite:shop.db", table: scheduler_places', "keeps its place"),
        ('type: atom, path: "{{ .feed }}.xml"', "'path' takes no template"),
        ('type: telegram, baseURL: "$URL", token: "1:sample", chat: "{{ .data.chat }}"', "takes no template"),
        ('type: telegram, baseURL: "$URL", token: "1:sample", chat: ""', "a chat's id"),
    ],
)
def test_check_refuses_an_option_that_cannot_do_what_was_meant(site: Site, options: str, complaint: str) -> None:
    site.configure(FEED + f"sinks: {{it: {{{options}}}}}")
    assert complaint in site.call("check", status=2).err
