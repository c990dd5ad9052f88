"""The work on a long journal: its newest records, and a search through all of it."""

from __future__ import annotations

import json
import shlex
import statistics
import subprocess
import time
from pathlib import Path

import samples
from measuring import Contender, compare, measure
from stage import Stage, ask, forget, until

RECORDS = 1_000_000
PAGE = 1000
# The made-up vocabulary has no q, v or z, so only the marked records hold these words.
RARE_WORD, COMMON_WORD = "Quartz", "Vortex"
SOCKET_SINK = "bus: {type: socket, path: bus.sock}"


def fill(stage: Stage, name: str, records: int) -> Path:
    """A folder whose journal holds so many records, which are also in its `out.ndjson`."""
    writer, place = samples.Writer(), stage.place(name)
    (stage.www / "journal").mkdir(exist_ok=True)
    for first in range(0, records, PAGE):
        items = [
            {"id": n, "url": writer.url(), "title": writer.text(60), "summary": writer.text(150)}
            | ({"note": RARE_WORD} if n % 10_000 == 0 else {"note": COMMON_WORD} if n % 20 == 1 else {})
            for n in range(first, first + PAGE)
        ]
        samples.save(stage.www / "journal" / f"{first // PAGE}.json", json.dumps(items))
    samples.save(stage.www / "journal" / "empty.json", "[]")
    pages = list(map(str, range(records // PAGE))) or ["empty"]
    options = f'url: "{stage.url}/journal/{{{{ $each }}}}.json"'
    (place / "plugins.yaml").write_text(f"""
        state: {{maxSize: 4GB}}
        feeds:
          a: {{plugin: http, every: 1d, forEach: {{file: pages}}, with: {{{options}}}}}
          probe: {{plugin: http, every: 1d, with: {{url: "{stage.url}/journal/empty.json"}}}}
        sinks: {{out: {{type: file, path: out.ndjson}}, {SOCKET_SINK}}}
    """)
    (place / "pages").write_text("\n".join(pages))
    measure([stage.program, "run", "--once"], place)
    return place


def milliseconds_for_first_screen(place: Path) -> float:
    """The page's first screen is this request."""
    times = []
    for _ in range(51):
        began = time.perf_counter()
        ask(place / "bus.sock", {"op": "history", "last": 50})
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def milliseconds_for_polls(place: Path) -> list[float]:
    """From asking for a poll until `status` counts it, again and again for three seconds."""

    def polls() -> int:
        reply = ask(place / "bus.sock", {"op": "status", "feed": "probe"})
        return hash(json.dumps(reply["polls"]))

    times, end = [], time.monotonic() + 3
    while time.monotonic() < end:
        before, began = polls(), time.perf_counter()
        ask(place / "bus.sock", {"op": "fetch", "feed": "probe"})
        until(lambda: polls() != before or None)  # noqa: B023
        times.append((time.perf_counter() - began) * 1000)
    return times


def newest(stage: Stage, places: dict[int, Path]) -> None:
    print("\n### The newest records\n\n| journal | `history --last 20` ms | first screen ms |\n|--:|--:|--:|")
    for records, place in places.items():
        wall = statistics.median(measure([stage.program, "history", "--last", "20"], place).wall for _ in range(21))
        with stage.running(place):
            print(f"| {records:,} | {wall * 1000:.1f} | {milliseconds_for_first_screen(place):.1f} |", flush=True)


def search(stage: Stage, place: Path, word: str, expected: range) -> None:
    def contender(name: str, command: str) -> Contender:
        def found() -> list[str]:
            return [json.loads(line)["id"] for line in (place / "found").read_text().splitlines()]

        return Contender(name, ["sh", "-c", f"{command} > found"], place, items=found)

    contenders = [
        contender("scheduler", f"{shlex.quote(str(stage.program))} history --search {word.lower()}"),
        contender("grep -i and jq", f"grep -i {word.lower()} out.ndjson | jq -c ."),
    ]
    compare(f"Searching for a word that {len(expected):,} records hold", contenders, [*map(str, expected)], stage.runs)


def polls_during_search(stage: Stage, place: Path) -> None:
    print("\n### Polls during a search\n\n| | median ms | slowest ms |\n|---|--:|--:|")
    searching = f"while [ ! -e done ]; do {shlex.quote(str(stage.program))} history --search {RARE_WORD}; done"
    with stage.running(place):
        alone = milliseconds_for_polls(place)
        with subprocess.Popen(["sh", "-c", searching], cwd=place, stdout=subprocess.DEVNULL):
            try:
                beside = milliseconds_for_polls(place)
            finally:
                (place / "done").touch()
    for name, times in (("alone", alone), ("beside a search", beside)):
        print(f"| {name} | {statistics.median(times):.1f} | {max(times):.1f} |", flush=True)


def history(stage: Stage, records: int = RECORDS) -> None:
    places = {0: fill(stage, "empty", 0), records: fill(stage, "ours", records)}
    newest(stage, places)
    search(stage, places[records], RARE_WORD, range(0, records, 10_000))
    search(stage, places[records], COMMON_WORD, range(1, records, 20))
    polls_during_search(stage, places[records])
    forget(places[records])
