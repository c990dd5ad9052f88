"""One feed for each item of another: the time for the first polls, and the memory of an idle value."""

from __future__ import annotations

import json
import time
from pathlib import Path

import samples
from measuring import measure
from stage import CONNECTIONS, Stage, ask, forget, megabytes, until
from waiting import SOCKET_SINK

COUNTS = (10, 10_000, 100_000)


def prepare(stage: Stage, count: int) -> Path:
    """The parent is a list of items of 600 bytes, and each value gives two items."""
    writer = samples.Writer()
    items = [json.dumps({"id": number, **writer.item()}) for number in range(count)]
    samples.save(stage.www / "parents" / "list.ndjson", "\n".join(items))
    place = stage.place("ours")
    options = f'url: "{stage.url}/json/0.json?item={{{{ $each.id }}}}", items: .items'
    (place / "plugins.yaml").write_text(
        "feeds:\n"
        f'  list: {{plugin: http, every: 1d, with: {{url: "{stage.url}/parents/list.ndjson"}}}}\n'
        f"  values: {{plugin: http, every: 1d, forEach: {{from: list}}, with: {{{options}}}}}\n"
        f"budgets: {{http: {{connections: {CONNECTIONS}}}}}\nlimits: {{bodySize: 1GB}}\n{SOCKET_SINK}"
    )
    return place


def resident_when_idle(stage: Stage, place: Path, count: int) -> float:
    """The resident MB of a run, once every value has been polled."""

    def is_idle() -> bool | None:
        time.sleep(0.5)
        return ask(place / "bus.sock", {"op": "status"})["feeds"]["values"]["polls"] >= count or None

    with stage.running(place) as process:
        until(is_idle)
        # The first request brings libcurl and OpenSSL into memory, where they stay.
        ask(place / "bus.sock", {"op": "fetch", "feed": "values", "each": "0"})
        time.sleep(5)
        return megabytes(process.pid)


def idle_values(stage: Stage) -> None:
    samples.json_pages(stage.www / "json", 1, size=2)
    print("\n### Values of forEach.from\n")
    print("| values | `run --once` s | µs a value | idle KB a value, after the first polls | after a restart |")
    print("|--:|--:|--:|--:|--:|")
    least: list[float] = []
    for count in COUNTS:
        place = prepare(stage, count)
        wall = measure([stage.program, "run", "--once"], place).wall
        forget(place)
        resident = [resident_when_idle(stage, place, count) for _ in range(2)]
        each = [f"{(own - base) * 1024 / count:.2f}" for own, base in zip(resident, least, strict=False)] or ["", ""]
        least = least or resident
        print(f"| {count:,} | {wall:.2f} | {wall / count * 1e6:.0f} | {' | '.join(each)} |", flush=True)
