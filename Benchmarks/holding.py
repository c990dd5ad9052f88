"""The works in which a stream holds much: a join over many keys, and a wide window."""

from __future__ import annotations

import json

import samples
from growing import as_lines, run
from measuring import measure
from stage import Stage, ids

PAGE = 1000


def join(stage: Stage, sizes: tuple[int, ...] = (100_000, 1_000_000)) -> None:
    """Each key gets one order and one customer. They come in pages, so that no reply grows with the keys."""
    print("\n### A join by key\n\n| keys | wall s | CPU s | peak MB |\n|--:|--:|--:|--:|")
    for keys in sizes:
        pages = range(0, keys, PAGE)
        for start in pages:
            numbers = range(start, min(start + PAGE, keys))
            orders = [{"id": number, "customer": keys - 1 - number} for number in numbers]
            customers = [{"id": number, "title": f"Customer {number}"} for number in numbers]
            samples.save(stage.www / "orders" / f"{start}.json", json.dumps(orders))
            samples.save(stage.www / "customers" / f"{start}.json", json.dumps(customers))
        feeds = "".join(
            f"  {name}: {{plugin: http, forEach: {list(pages)}, "
            f'with: {{url: "{stage.url}/{name}/{{{{ $each }}}}.json"}}}}\n'
            for name in ("orders", "customers")
        )
        stream = "{withLatestFrom: [orders, customers], by: {orders: .data.customer, customers: .id}}"
        ours = stage.ours("ours", f"feeds:\n{feeds}streams: {{s: {stream}}}\nstate: {{maxSize: 8GB}}\n")
        figures = measure(ours.command, ours.folder)
        if sorted(map(int, ids(ours.folder))) != list(range(keys)):
            raise SystemExit(f"a join over {keys} keys did not emit each order once")
        print(f"| {keys:,} | {figures.wall:.1f} | {figures.cpu:.1f} | {figures.megabytes:.0f} |", flush=True)


def window(stage: Stage, records: int = 200_000) -> None:
    body = as_lines([{"id": number, "price": number * 7919 % 100_003 / 100} for number in range(records)])
    print(f"\n### A window over {records:,} records\n\n| count | CPU µs a record | peak MB |\n|--:|--:|--:|")
    for count in (10, 1_000, 100_000):
        streams = f"streams: {{s: {{from: a, steps: [{{window: {{value: .data.price, count: {count}}}}}]}}}}\n"
        figures = run(stage, "a.ndjson", body, streams, records)
        print(f"| {count:,} | {figures.cpu / records * 1e6:.1f} | {figures.megabytes:.0f} |", flush=True)
