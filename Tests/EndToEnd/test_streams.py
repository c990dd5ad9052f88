"""Streams in the real program: slow steps through kills, and queues that fill the state."""

import json
import random
import signal
from collections.abc import Callable

from harness import Record, Site, column, until

SLOW = "reduce range(100000) as $n (0; . + $n) > 0"
FILE = "sinks: {out: {type: file, path: out.ndjson}}"


def saved(site: Site) -> list[Record]:
    path = site.folder / "out.ndjson"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def has_saved(site: Site, count: int) -> Callable[[], bool]:
    return lambda: len(saved(site)) >= count


def test_batches_of_megabytes_and_small_records_reach_the_sink_whole_and_in_order(site: Site) -> None:
    items = [{"id": number, "text": 'é "quoted"\n' * (150_000 if number == 1500 else 90)} for number in range(2001)]
    site.service["/a"] = items
    site.configure(f"""
        feeds: {{a: {{plugin: http, with: {{url: "$URL/a"}}}}}}
        streams:
          batches: {{from: a, steps: [collect: {{count: 1000, within: 1h}}]}}
          some: {{from: a, steps: [filter: .data.id % 500 == 0]}}
        {FILE}
    """)
    site.once()
    records = saved(site)
    assert column(records, "id") == ["0", "500", "999", "1000", "1500", "1999", "2000", "2000"]
    batches = [record["data"]["items"] for record in records if record["stream"] == "batches"]
    assert [record["data"] for batch in batches for record in batch] == items
    assert [record["data"] for record in records if record["stream"] == "some"] == items[::500]


def test_a_slow_stream_emits_each_record_once_and_in_order_through_kills(site: Site) -> None:
    site.service["/a"] = [{"id": number} for number in range(20)]
    site.configure(f"""
        feeds: {{a: {{plugin: http, every: 1h, with: {{url: "$URL/a"}}}}}}
        streams:
          s:
            from: a
            steps: [split: "1, 2, 3", filter: "{SLOW}", scan: {{initial: 0, next: $state + 1}}]
        {FILE}
    """)
    for count in (1, 15, 30, 60):
        running = site.start()
        until(has_saved(site, count), f"{count} records")
        running.stop(signal.SIGKILL)
    site.once()
    assert column(saved(site), "id") == [f"{number}#{part}" for number in range(20) for part in range(3)]
    assert [record["data"]["state"] for record in saved(site)] == list(range(1, 61))


def test_a_queue_of_calls_that_is_larger_than_the_state_may_be_drains(site: Site) -> None:
    noise = random.Random(1)
    site.service["/a"] = [{"id": number, "title": noise.randbytes(10_000).hex()} for number in range(200)]
    site.service["/more"] = [{"id": "more"}]
    site.configure(f"""
        state: {{maxSize: 1MB}}
        feeds: {{a: {{plugin: http, every: 1h, with: {{url: "$URL/a"}}}}}}
        budgets: {{http: {{rate: 50/s}}}}
        streams: {{s: {{from: a, steps: [flatMap: {{plugin: http, with: {{url: "$URL/more"}}}}]}}}}
        {FILE}
    """)
    running = site.start()
    running.wait_for_log("polling is paused")
    until(has_saved(site, 200), "the results of all calls")
    assert sorted(map(int, column(saved(site), "parent"))) == list(range(200))
