"""Atom feeds, as a file and from the web sink, read by feedparser."""

from typing import Any

import feedparser
from harness import Site, column, free_port, until

FEED = 'feeds: {a: {plugin: http, emit: [added, changed, removed], with: {url: "$URL/a"}}}\n'


def read(site: Site, items: Any) -> Any:
    site.service["/a"] = items
    site.once()
    parsed = feedparser.parse((site.folder / "www/news.xml").read_bytes())
    assert (parsed.version, parsed.bozo) == ("atom10", False)
    return parsed


def test_the_file_follows_the_feed_and_outlasts_the_journal(site: Site) -> None:
    site.configure(FEED + "state: {keep: 1ms}\nsinks: {news: {type: atom, path: www/news.xml, entries: 3}}")
    assert read(site, []).entries == []
    items = [{"id": n, "title": f"Post {n}"} for n in range(1, 5)]
    first = read(site, items).entries
    assert column(first, "title") == ["Post 4", "Post 3", "Post 2"]
    items[1]["title"] = "Mended"
    second = read(site, items[:3]).entries
    assert [(entry.title, entry.id) for entry in second] == [("Mended", first[2].id), ("Post 3", first[1].id)]
    (site.folder / "www/news.xml").unlink()
    assert read(site, items[:3]).entries == second


def test_entries_of_other_feeds_and_values_have_other_ids(site: Site) -> None:
    site.configure(
        FEED[:-2] + ', b: {plugin: http, forEach: [x, y], with: {url: "$URL/a"}}}\n'
        "sinks: {news: {type: atom, path: www/news.xml}}"
    )
    assert len(set(column(read(site, [{"id": 1}]).entries, "id"))) == 3


def test_fetched_text_stays_text(site: Site) -> None:
    site.configure(FEED + 'sinks: {news: {type: atom, path: www/news.xml, title: "<A & B>"}}')
    text = "</title><b>&amp;</b>"
    item = {"id": 1, "title": text, "author": text, "tags": ['"' + text], "summary": "a\x01b", "url": "javascript:x()"}
    parsed = read(site, [item])
    [entry] = parsed.entries
    assert (parsed.feed.title, entry.title, entry.author, entry.tags[0].term) == ("<A & B>", text, text, '"' + text)
    assert entry.content[0].value == "a\ufffdb" and "javascript" not in str(entry)


def test_the_web_sink_serves_each_name_with_an_etag(site: Site) -> None:
    address = f"127.0.0.1:{free_port()}"
    site.configure(FEED + f"sinks: {{web: {{type: web, listen: '{address}'}}, bus: {{type: socket, path: bus.sock}}}}")
    site.service["/a"] = [{"id": 1}, {"id": 2}]
    site.start()
    url = f"http://{address}/feeds/a.atom"
    until(lambda: len(feedparser.parse(url).entries) == 2, "the entries")
    etag = feedparser.parse(url).etag
    assert (feedparser.parse(url, etag=etag).status, feedparser.parse(url.replace("a.atom", "b.atom")).status) == (
        304,
        404,
    )
    site.service["/a"] = [{"id": 2}, {"id": 3}]
    site.call("fetch", "a")
    until(lambda: column(feedparser.parse(url, etag=etag).entries, "title") == ["3", "2"], "the change")
