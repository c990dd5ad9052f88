"""The works in which a stream holds much: a join over many keys, and a wide window."""

from __future__ import annotations

import samples
from growing import Items, as_lines, run
from measuring import measure
from stage import Stage, ids

ROOMY = "state: {maxSize: 8GB}\nlimits: {bodySize: 1GB}\n"


def join(stage: Stage, sizes: tuple[int, ...] = (100_000, 1_000_000)) -> None:
    """Each key gets one order and one customer. They come as NDJSON, which is read in pieces."""
    print("\n### A join by key\n\n| keys | wall s | CPU s | peak MB |\n|--:|--:|--:|--:|")
    for keys in sizes:
        orders: Items = [{"id": number, "customer": keys - 1 - number} for number in range(keys)]
        customers: Items = [{"id": number, "title": f"Customer {number}"} for number in range(keys)]
        feeds = ""
        for name, items in (("orders", orders), ("customers", customers)):
            samples.save(stage.www / "join" / f"{name}.ndjson", as_lines(items))
            feeds += f'  {name}: {{plugin: http, timeout: 1h, with: {{url: "{stage.url}/join/{name}.ndjson"}}}}\n'
        stream = "{withLatestFrom: [orders, customers], by: {orders: .data.customer, customers: .id}}"
        ours = stage.ours("ours", f"feeds:\n{feeds}streams: {{s: {stream}}}\n" + ROOMY)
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
