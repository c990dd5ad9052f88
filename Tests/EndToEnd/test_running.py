"""`run` as a process: signals, reloads, logs, systemd's notifications and a closed pipe."""

import json
import signal
import socket
import subprocess
import time

import pytest
from harness import PATIENCE, ROOT, Site, column


def fixed(*ids: int) -> str:
    return f"feeds: {{a: {{plugin: values, every: 20ms, with: {{items: {json.dumps([{'id': n} for n in ids])}}}}}}}\n"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_and_nothing_is_repeated(site: Site, signal_number: int) -> None:
    site.configure(fixed(1) + "sinks: {out: {type: stdout}, bus: {type: socket, path: scheduler.sock}}")
    running = site.start()
    running.wait_for_records(1)
    assert running.stop(signal_number) == 0
    assert "scheduler.sock" not in site.files
    assert site.once() == []


def test_a_second_run_on_one_folder_is_refused(site: Site) -> None:
    site.configure(fixed(1))
    site.start()
    assert ".scheduler" in site.call("run", status=1).err
    assert ".scheduler" in site.call("reset", "a", status=1).err


def test_sighup_reloads(site: Site) -> None:
    site.configure(fixed(1))
    running = site.start()
    running.process.send_signal(signal.SIGHUP)
    running.wait_for_log("reloaded: 1 feed, 0 streams, 1 sink")
    assert running.stop() == 0


def test_each_save_by_renaming_reloads_and_repeats_nothing(site: Site) -> None:
    site.configure(fixed(1))
    running = site.start()
    for count in (1, 2):
        running.wait_for_records(count)
        site.write("draft", fixed(*range(1, count + 2))).rename(site.folder / "plugins.yaml")
    assert column(running.wait_for_records(3), "id") == ["1", "2", "3"]


def test_each_swap_of_a_linked_folder_reloads(site: Site) -> None:
    """This is how Kubernetes updates a ConfigMap."""
    (site.folder / "plugins.yaml").symlink_to("..data/plugins.yaml")

    def publish(version: int) -> None:
        site.write(f"..{version}/plugins.yaml", fixed(version))
        (site.folder / "..next").symlink_to(f"..{version}")
        (site.folder / "..next").rename(site.folder / "..data")

    publish(1)
    running = site.start()
    for version in (1, 2):
        running.wait_for_records(version)
        publish(version + 1)
    assert column(running.wait_for_records(3), "id") == ["1", "2", "3"]


def test_a_bad_edit_is_reported_and_the_old_configuration_runs_on_until_it_is_mended(site: Site) -> None:
    site.configure("feeds: {ticks: {plugin: timer, every: 20ms}}")
    running = site.start()
    site.configure("feeds: {ticks: {plugin: timre}}")
    running.wait_for_log("plugins.yaml:1:25: unknown plugin 'timre'; did you mean 'timer'?")
    running.wait_for_records(len(running.output.records) + 3)
    site.configure(fixed(1))
    running.wait_for_log("reloaded")


def test_systemd_hears_of_readiness_life_and_the_stop(site: Site) -> None:
    site.configure(fixed(1))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(site.scratch / "notify"))
        manager.settimeout(PATIENCE)
        site.environment |= {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}
        running = site.spawn("scheduler", "run")
        assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        running.process.terminate()
        while (word := manager.recv(100)) != b"STOPPING=1":
            assert word == b"WATCHDOG=1"
    assert running.process.wait(PATIENCE) == 0


def test_the_packaged_configuration_writes_only_where_systemd_allows(site: Site) -> None:
    site.environment |= {"STATE_DIRECTORY": f"{site.folder}/lib", "RUNTIME_DIRECTORY": f"{site.folder}/run"}
    (site.folder / "run").mkdir()
    path = site.write("etc/plugins.yaml", (ROOT / "packaging/plugins.yaml").read_text())
    site.start("-c", path, "--replay", ROOT / "Examples/demo")
    tail = site.spawn("scheduler", "tail", "--after", "0", "--socket", "run/scheduler.sock")
    assert tail.wait_for_records(1)[0]["kind"] == "story"
    assert [name for name in site.files if not name.startswith(("lib", "run"))] == ["etc", "etc/plugins.yaml"]


def test_it_ends_quietly_when_nobody_reads_its_output(site: Site) -> None:
    site.configure("feeds: {ticks: {plugin: timer, every: 20ms}}")
    running = site.spawn("scheduler", "run", "--log-level", "warning", stdout=subprocess.PIPE)
    assert running.process.stdout
    with running.process.stdout as pipe:
        assert json.loads(pipe.readline())["kind"] == "tick"
    assert (running.process.wait(PATIENCE), running.output.err) == (0, "")


def test_once_prints_what_worked_logs_what_failed_and_exits_1(site: Site) -> None:
    site.configure('feeds: {ticks: {plugin: timer}, gone: {plugin: http, with: {url: "$URL/gone"}}}')
    output = site.call("run", "--once", "--log-format", "json", status=1)
    assert column(output.records, "feed") == ["ticks"]
    [line] = map(json.loads, output.err.splitlines())
    assert list(line) == ["time", "level", "subject", "message"]
    assert (line["level"], line["subject"]) == ("warning", "gone")
    assert "no such page" in line["message"]


def test_once_shows_progress_only_on_a_terminal(site: Site) -> None:
    site.configure("feeds: {ticks: {plugin: timer, forEach: [1, 2]}}")
    assert site.on_terminal("scheduler", "run", "--once").endswith("polled 2 of 2: 2 records\n")
    assert site.call("run", "--once").err == ""


def test_a_long_round_shows_its_requests_and_makes_room_for_the_records(site: Site) -> None:
    site.service["/slow"] = lambda: time.sleep(1.6) or [{"id": 1, "title": "At last"}]
    site.configure('feeds: {slow: {plugin: http, with: {url: "$URL/slow"}}}')
    progress, _, rest = site.on_terminal("scheduler", "run", "--once").rpartition("\r\x1b[K")
    assert "polled 0 of 1: 0 records; 1 request in 1s" in progress
    assert rest.endswith("At last\npolled 1 of 1: 1 record\n")
