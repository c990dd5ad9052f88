"""`history` and `backup`, which read the state whether or not the program runs."""

import json
import socket
import subprocess
from typing import Any

import pytest
from harness import Service, Site, column, until

CONFIGURATION = """
    defaults: {every: 1h}
    feeds:
      posts: {plugin: http, with: {url: "$URL/posts"}}
      private: {plugin: http, with: {url: "$URL/private"}}
      unread: {plugin: timer}
    sinks:
      out: {type: file, path: out.ndjson, from: [posts, private]}
      bus: {type: socket, path: bus.sock, from: posts}
"""


@pytest.fixture(autouse=True)
def configured(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": 1, "title": "Night TRAIN"}, {"id": 2, "title": "Tram", "tags": ["night"]}, {"id": 3}]
    service["/private"] = [{"id": 9, "title": "Night \x1b[2J\x9b shift"}]
    site.configure(CONFIGURATION)


def ids(site: Site, *arguments: str) -> list[str]:
    return column(site.call("history", *arguments).records, "id")


def ask(site: Site, **request: Any) -> Any:
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(site.folder / "bus.sock"))
        client.sendall(json.dumps(request).encode() + b"\n")
        return next(reply for line in client.makefile() if "op" in (reply := json.loads(line)))


def test_history_prints_what_the_sinks_got_and_changes_no_file(site: Site) -> None:
    assert (site.call("history").out, site.files) == ("", ["plugins.yaml"])
    site.once()
    before = {path: path.read_bytes() for path in (site.folder / ".scheduler").iterdir()}
    assert site.call("history").out == (site.folder / "out.ndjson").read_text()
    assert ids(site, "posts", "--search", "NIGHT") == ["1", "2"]
    assert ids(site, "po*", "--search", "night", "--last", "1") == ["2"]
    assert ids(site, "--id", "9", "--since", "1h") == ["9"]
    assert ids(site, "--since", "2999-01-01") == []
    assert {path: path.read_bytes() for path in (site.folder / ".scheduler").iterdir()} == before


def test_history_says_why_it_prints_nothing(site: Site) -> None:
    site.once()
    assert "no sink reads 'unread'" in site.call("history", "unread").err
    assert "did you mean 'posts'?" in site.call("history", "psots", status=2).err
    assert "2d" in site.call("history", "--since", "lately", status=2).err
    assert "filter" in site.call("history", "--filter", ".id ==", status=2).err
    assert "the filter fails" in site.call("history", "--filter", ".id + 1").err


def test_history_sends_a_terminal_no_fetched_control_character(site: Site) -> None:
    site.once()
    for flags in ([], ["--json"]):
        shown = site.on_terminal("scheduler", "history", "private", *flags)
        assert "shift" in shown and "\x1b" not in shown and "\x9b" not in shown


def test_a_sinks_client_scrolls_through_only_the_names_of_that_sink(site: Site) -> None:
    site.start()
    until(lambda: len(ids(site)) == 4, "the records")
    newer = ask(site, op="history", last=2)
    older = ask(site, op="history", last=2, before=newer["before"])
    assert (column(older["records"] + newer["records"], "id"), older["before"]) == (["1", "2", "3"], None)
    assert ask(site, op="history", **{"from": "private"})["op"] == "error"
    assert ids(site, "--socket", "bus.sock", "--search", "night") == ["1", "2"]


def test_the_running_program_gives_the_history_of_a_state_without_a_folder(site: Site) -> None:
    site.write("other.yaml", "state: {path: none}\nfeeds: {ticks: {plugin: timer, every: 1h}}")
    records = site.start("-c", "other.yaml").wait_for_records(1)
    assert site.call("history", "-c", "other.yaml").records == records


def test_a_reader_that_stands_still_keeps_no_run_from_starting(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": n, "title": "x" * 1000} for n in range(200)]
    site.once()
    reader = site.spawn("scheduler", "history", "posts", stdout=subprocess.PIPE).process
    assert reader.stdout and reader.stdout.readline()
    service["/posts"] = [{"id": "new"}]
    site.once()
    assert reader.poll() is None
    assert len(reader.stdout.readlines()) == 199
    reader.stdout.close()
    assert ids(site, "posts", "--last", "1") == ["new"]


def test_a_run_goes_on_from_a_backup_of_a_running_program(site: Site, service: Service) -> None:
    assert "no state" in site.call("backup", "copy", status=1).err
    running = site.start()
    until(lambda: len(ids(site)) == 4, "the records")
    assert site.call("backup", "old/copy", "--json").records[0]["head"] == 4
    assert "exists already" in site.call("backup", "old/copy", status=1).err
    running.stop()
    service["/posts"] = [{"id": 3}, {"id": 4}]
    site.configure(CONFIGURATION + "    state: {path: old/copy}")
    site.once()
    assert ids(site, "posts") == ["1", "2", "3", "4"]
