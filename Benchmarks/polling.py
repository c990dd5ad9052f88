"""The works that run once and end: first poll, nothing new, RSS, the pipeline, and ten times the work."""

from __future__ import annotations

import gzip
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import samples
from measuring import Contender, compare, measure, thread_shares
from stage import CONNECTIONS, PEERS, Stage, forget, ids

PAGES = 2000


def pages_feed(name: str, url: str, numbers: range) -> str:
    options = f'url: "{url}/json/{{{{ $each }}}}.json", items: .items'
    return f"  {name}: {{plugin: http, forEach: {list(numbers)}, with: {{{options}}}}}\n"


def script(stage: Stage, label: str, file: str, urls: list[str]) -> Contender:
    """One of the Python peers, from no state."""
    place = stage.place(Path(file).stem)
    (place / "urls").write_text("\n".join(urls))
    command: list[str | Path] = [sys.executable, PEERS / file, str(CONNECTIONS)]
    return Contender(label, command, place, lambda: forget(place), lambda: ids(place))


def json_contenders(stage: Stage, url: str) -> tuple[list[str], list[Contender]]:
    urls = [f"{url}/json/{number}.json" for number in range(PAGES)]
    ours = stage.ours("ours", "feeds:\n" + pages_feed("pages", url, range(PAGES)))
    return urls, [ours, script(stage, "tuned Python", "tuned.py", urls)]


def first_poll(stage: Stage) -> None:
    expected = [item["url"] for item in samples.json_pages(stage.www / "json", PAGES)]
    urls, contenders = json_contenders(stage, stage.url)
    dlt = script(stage, "dlt", "dlt_source.py", urls)
    dlt.is_slow = True
    dlt.items = lambda: [
        json.loads(line)["url"]
        for path in dlt.folder.glob("out/*/items/*")
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    compare(
        "First poll: 2,000 JSON URLs of 20 items",
        stage.chosen([*contenders, dlt, stage.curl(urls)]),
        expected,
        stage.runs,
    )
    contenders[0].prepare()
    shares = thread_shares(contenders[0].command, contenders[0].folder)
    print("\nOur CPU time by thread: " + ", ".join(f"{name} {share:.0%}" for name, share in shares.items()) + ".")


def nothing_new(stage: Stage) -> None:
    samples.json_pages(stage.www / "json", PAGES)
    for title, url in (("all 304", stage.url), ("no validators", stage.url_without_validators)):
        urls, contenders = json_contenders(stage, url)
        for contender in contenders:
            measure(contender.command, contender.folder)
            (contender.folder / "out.ndjson").write_bytes(b"")
            contender.prepare = lambda: None
        floor = stage.curl(urls, "-H", f"If-Modified-Since: {samples.MODIFIED_HEADER}")
        compare(f"Nothing new: {title}", [*contenders, floor], [], stage.runs * 3)


def rss(stage: Stage) -> None:
    count = 1000
    expected = samples.rss_feeds(stage.www / "rss", count)
    urls = [f"{stage.url}/rss/{number}.rss" for number in range(count)]
    ours = stage.ours("ours", f'feeds: {{news: {{plugin: rss, forEach: {urls}, with: {{url: "{{{{ $each }}}}"}}}}}}\n')
    feedparser = script(stage, "feedparser", "feedparser_script.py", urls)
    feedparser.is_slow = True
    place = stage.place("newsboat")

    def prepare() -> None:
        forget(place)
        (place / "urls").write_text("\n".join(urls))
        (place / "config").write_text(f"reload-threads {CONNECTIONS}\n")

    def guids() -> list[str]:
        with closing(sqlite3.connect(place / "cache.db")) as cache:
            return [guid for (guid,) in cache.execute("select guid from rss_item")]

    command = ["env", f"HOME={place}", "newsboat", "-u", "urls", "-c", "cache.db", "-C", "config", "-x", "reload"]
    newsboat = Contender("newsboat", command, place, prepare, guids, is_slow=True)
    contenders = [ours, sfeed(stage, urls), feedparser, newsboat, stage.curl(urls)]
    compare("RSS: 1,000 feeds of 30 entries", stage.chosen(contenders), expected, stage.runs)


def sfeed(stage: Stage, urls: list[str]) -> Contender:
    """One curl piped to one sfeed. Parallel replies would be mixed in the pipe, so curl fetches them in turn."""
    place = stage.place("sfeed")
    (place / "urls").write_text("".join(f'url = "{url}"\n' for url in urls))

    def guids() -> list[str]:
        return [line.split("\t")[5] for line in (place / "out.tsv").read_text().splitlines()]

    command = ["sh", "-c", "curl -sf -K urls | sfeed > out.tsv"]
    return Contender("curl piped to sfeed", command, place, lambda: forget(place), guids)


def pipeline(stage: Stage) -> None:
    count = 200
    items = samples.json_pages(stage.www / "json", count, size=1000)
    feeds = pages_feed("a", stage.url, range(count // 2)) + pages_feed("b", stage.url, range(count // 2, count))
    steps = "[{filter: .data.score >= 100}, {map: {title: .title | ascii_upcase}}, {distinct: {by: .url}}]"
    ours = stage.ours("ours", f"feeds:\n{feeds}streams: {{all: {{merge: [a, b], steps: {steps}}}}}\n")
    expected = [item["url"] for item in items if item["score"] >= 100]
    compare("Pipeline: 200,000 records through merge, filter, map and distinct", [ours], expected, stage.runs)
    print(f"\n{len(items) / ours.median.cpu:,.0f} records a second of CPU, from the request to the synced file.")


def scale(stage: Stage) -> None:
    items = samples.json_pages(stage.www / "json", PAGES * 10)
    print("\n### Ten times the first poll\n\n| URLs | wall s | CPU s | peak MB |\n|--:|--:|--:|--:|")
    for count in (PAGES, PAGES * 10):
        ours = stage.ours("ours", "feeds:\n" + pages_feed("pages", stage.url, range(count)))
        for _ in range(3):
            ours.prepare()
            ours.runs.append(measure(ours.command, ours.folder))
        if sorted(ids(ours.folder)) != sorted(item["url"] for item in items[: count * 20]):
            raise SystemExit(f"{count} URLs gave other items than expected")
        print(
            f"| {count:,} | {ours.median.wall:.2f} | {ours.median.cpu:.2f} | {ours.median.megabytes:.0f} |", flush=True
        )
