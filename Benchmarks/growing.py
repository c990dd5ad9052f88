"""The works that are run at one size and at ten times that size, to show how time and memory grow."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable
from typing import Any

import samples
from measuring import Figures, measure
from stage import Stage

Items = list[dict[str, Any]]
Work = Callable[[int], tuple[str, str, int]]
HEADER = "| work | size | CPU s | CPU s at 10× | growth | body MB at 10× | peak MB at 10× |\n|---" + "|--:" * 6 + "|"


def as_lines(items: Items) -> str:
    return "".join(json.dumps(item) + "\n" for item in items)


def as_table(items: Items) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, list(items[0]))
    table.writeheader()
    table.writerows(items)
    return text.getvalue()


def run(stage: Stage, name: str, body: str, streams: str, records: int, path: str = "") -> Figures:
    samples.save(stage.www / "large" / name, body)
    options = f'url: "{stage.url}/large/{name}"' + (f", items: {path}" if path else "")
    feed = f"feeds: {{a: {{plugin: http, with: {{{options}}}}}}}\n"
    ours = stage.ours("ours", feed + streams + "limits: {bodySize: 1GB}\n")
    for _ in range(3):
        ours.prepare()
        ours.runs.append(measure(ours.command, ours.folder))
    with (ours.folder / "out.ndjson").open("rb") as lines:
        if (count := sum(1 for _ in lines)) != records:
            raise SystemExit(f"{name} gave {count} records, not {records}")
    return ours.median


def grow(stage: Stage, title: str, size: int, name: str, work: Work, path: str = "") -> None:
    """`work` gives, for a size: the body, the streams, and how many records must come out. `path` is `items`."""
    small, large = (run(stage, name, *work(count), path) for count in (size, size * 10))
    body = (stage.www / "large" / name).stat().st_size / 2**20
    cells = f"{small.cpu:.2f} | {large.cpu:.2f} | {large.cpu / small.cpu:.1f}×"
    print(f"| {title} | {size:,} | {cells} | {body:.0f} | {large.megabytes:.0f} |", flush=True)


def items(count: int) -> Items:
    """Of about 200 bytes each."""
    writer = samples.Writer()
    return [{"id": n, "url": writer.url(), "title": writer.text(110), "price": n % 1000} for n in range(count)]


def large_replies(stage: Stage) -> None:
    def wrapped_list(count: int) -> tuple[str, str, int]:
        return json.dumps({"data": {"list": items(count)}}), "", count

    print("\n### Large replies\n\n" + HEADER)
    grow(stage, "a JSON list, items", 20_000, "a.json", lambda count: (json.dumps(items(count)), "", count))
    grow(stage, "a JSON list under `items`", 20_000, "a.json", wrapped_list, path=".data.list")
    grow(stage, "NDJSON, lines", 50_000, "a.ndjson", lambda count: (as_lines(items(count)), "", count))
    grow(stage, "CSV, rows", 60_000, "a.csv", lambda count: (as_table(items(count)), "", count))


def steps(stage: Stage) -> None:
    def grouped(step: str) -> Work:
        streams = f"streams: {{s: {{from: a, groupBy: .id, steps: [{{{step}}}]}}}}\n"
        return lambda count: (as_lines(items(count)), streams, count)

    def delays(count: int) -> tuple[str, str, int]:
        streams = "".join(f"  s{n}: {{from: a, steps: [{{delay: 1h}}]}}\n" for n in range(count))
        return as_lines(items(5)), "streams:\n" + streams, 5 * count

    print("\n### Steps that hold much\n\n" + HEADER)
    grow(stage, "grouped collect, groups", 10_000, "a.ndjson", grouped("collect: {within: 1h}"))
    grow(stage, "grouped debounce, groups", 10_000, "a.ndjson", grouped("debounce: 1h"))
    grow(stage, "delay, streams", 1_000, "a.ndjson", delays)
