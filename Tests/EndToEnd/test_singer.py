"""Singer taps: a real one from PyPI, and small ones that misbehave."""

import json
import re
import signal
import sys
import textwrap
from pathlib import Path

from harness import ROOT, Service, Site, column, until
from manual import blocks

# `make test` installs it apart from the other packages, with whose versions it disagrees.
REAL_TAP = ROOT / ".build/tap/bin/tap-rest-api-msdk"
PRELUDE = """
import json, sys, time

paths = dict(zip(sys.argv[1::2], sys.argv[2::2]))
config, state, catalog = (key in paths and json.load(open(paths[key])) for key in ("--config", "--state", "--catalog"))

def say(type, **fields):
    print(json.dumps({"type": type, "stream": "rows", **fields}), flush=True)

if "--discover" in sys.argv:
    print(json.dumps(config["catalog"])) if "catalog" in config else sys.exit("No discovery here")
    sys.exit()
say("SCHEMA", key_properties=["id"])
"""


def tap(site: Site, body: str, options: str = "") -> None:
    site.write("tap.py", PRELUDE + textwrap.dedent(body))
    site.configure(f"feeds: {{a: {{plugin: singer, with: {{command: [{sys.executable}, tap.py], {options}}}}}}}")


def test_the_real_tap_of_the_readme_syncs_and_keeps_its_bookmark(site: Site, service: Service) -> None:
    def orders(*rows: tuple[int, int]) -> None:
        found = [{"id": id, "updated_at": f"2026-03-0{day}T00:00:00Z"} for id, day in rows]
        for query in ("", "?sort=asc&order_by=updated_at"):
            service["/api/orders" + query] = found

    [sample] = [block.text for block in blocks(ROOT / "Plugins/Singer/README.md") if block.language == "yaml"]
    # The wrapper keeps a copy of the state that the tap is given.
    wrapper = f'#!/bin/sh\nfor last; do :; done\ncp "$last" last.json 2>&-\nexec {REAL_TAP} "$@"'
    site.write("taps/rest/bin/tap-rest-api-msdk", wrapper).chmod(0o755)
    site.configure(re.sub(r"https://[\w.-]+", "$URL", sample))
    site.environment["SHOP_TOKEN"] = "token-of-the-test"
    orders((1, 1), (2, 2))
    assert [(r["kind"], r["id"], r["data"]["id"]) for r in site.once()] == [
        ("orders", f"orders:{n}", n) for n in (1, 2)
    ]
    orders((2, 2), (1, 3))
    assert [(r["change"], r["id"]) for r in site.once()] == [("changed", "orders:1")]
    state = json.loads((site.folder / "last.json").read_text())
    assert state["bookmarks"]["orders"]["replication_key_value"] == "2026-03-02T00:00:00Z"
    assert service.headers[-1]["Authorization"] == "Bearer token-of-the-test"


def test_a_row_that_changes_within_a_run_is_emitted_each_time(site: Site) -> None:
    tap(site, 'for n in (1, 1, 2): say("RECORD", record={"id": 7, "n": n})')
    output = site.call("run", "--once")
    assert [(r["change"], r["data"]["n"]) for r in output.records] == [("added", 1), ("changed", 2)]
    assert "without a catalog" in output.err and "No discovery here" in output.err


def test_the_catalog_selects_the_streams_and_their_supported_fields(site: Site) -> None:
    fields = [{"breadcrumb": ["properties", n], "metadata": {"inclusion": n}} for n in ("available", "unsupported")]
    catalog = {"streams": [{"stream": "rows", "tap_stream_id": "public-rows", "metadata": fields}, {"stream": "logs"}]}
    body = """
        marks = [[entry["metadata"]["selected"] for entry in stream["metadata"]] for stream in catalog["streams"]]
        say("RECORD", record={"marks": marks})
    """
    tap(site, body, f"streams: public-rows, config: {json.dumps({'catalog': catalog})}")
    assert column(site.once(), "data") == [{"marks": [[True, False, True], [False]]}]


def test_a_secret_in_the_config_is_masked_by_its_key(site: Site) -> None:
    tap(site, 'say("RECORD", record=config)\nsys.exit(str(config))', "config: {account: {client_secret: hush-hush-1}}")
    output = site.call("run", "--once", status=1)
    assert len(output.records) == 1 and "hush-hush-1" not in output.out + output.err


def test_the_files_of_a_killed_poll_are_removed_at_the_next_start(site: Site) -> None:
    site.environment["TMPDIR"] = str(site.scratch)
    body = """
        say("STATE", value={"at": 1})
        say("RECORD", record={"id": bool(state), "path": paths["--config"]})
        while not state:
            say("PING")
            time.sleep(0.1)
    """
    tap(site, body)
    running = site.start()
    path = Path(running.wait_for_records(1)[0]["data"]["path"])
    running.stop(signal.SIGKILL)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert "rows:true" in column(site.once(), "id")
    until(lambda: not list(site.scratch.glob("scheduler-tap-*")), "the files to go")
