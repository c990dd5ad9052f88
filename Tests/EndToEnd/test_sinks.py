"""Sinks in the whole program: what reaches `errors` and `health`, edits during a run, and many sinks at once."""

import json
import os
import resource
import socket

from harness import PATIENCE, Record, Reply, Site, column, until

FEED = 'feeds: {a: {plugin: http, every: 50ms, with: {url: "$URL/a"}}}\n'
HOOK = '  hook: {type: webhook, url: "$URL/hook"}\n'


def saved(site: Site, name: str) -> list[Record]:
    path = site.folder / name
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def test_a_redirect_to_a_sign_in_page_shows_on_health_and_the_record_is_kept(site: Site) -> None:
    site.service["/a"] = [{"id": 1}]
    site.service["/hook"] = Reply("", 302, headers={"Location": "/welcome"})
    site.service["/welcome"] = Reply('<input type="password">', content_type="text/html")
    site.configure(FEED + "sinks:\n  log: {type: file, path: health, from: [errors, health]}\n" + HOOK)
    for _ in range(2):
        site.call("run", "--once", status=1)
    site.service["/welcome"] = {"ok": True}
    site.service.posted.clear()
    site.once()
    assert column(site.service.posted, "id") == ["1"]
    assert column(saved(site, "health"), "title") == ["hook is failing", "hook is ok"]


def test_the_error_about_a_refused_record_names_it(site: Site) -> None:
    site.service["/hook"] = Reply("too long", 413)
    site.configure(
        "feeds: {a: {plugin: values, forEach: [Oslo], with: {items: [{id: 7}]}}}\n"
        "sinks:\n  log: {type: file, path: errors, from: errors}\n" + HOOK
    )
    site.call("run", "--once", status=1)
    [error] = saved(site, "errors")
    assert (error["feed"], error["parent"], error["each"]) == ("hook", "7", "Oslo")


def test_a_sink_that_comes_back_gets_what_no_other_sink_read_meanwhile(site: Site) -> None:
    half = FEED + "sinks:\n  log: {type: file, path: errors, from: errors}\n"
    site.service["/a"] = [{"id": 1}]
    site.service["/hook"] = Reply("", 404)
    site.configure(half + HOOK)
    running = site.start()
    until(lambda: site.service.posted or None, "the first try")
    site.configure(half)
    running.wait_for_log("reloaded")
    site.service["/a"] = [{"id": 1}, {"id": 2}]
    polls = site.service.requests.count("/a")
    until(lambda: site.service.requests.count("/a") > polls + 3, "more polls")
    site.service["/hook"] = {}
    site.service.posted.clear()
    site.configure(half + HOOK)
    until(lambda: len(site.service.posted) == 2, "both records")
    assert column(site.service.posted, "id") == ["1", "2"]


def test_the_watchdog_is_pinged_while_a_reload_hangs(site: Site) -> None:
    site.configure("feeds: {a: {plugin: timer, every: 1h}}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(site.scratch / "notify"))
        manager.settimeout(PATIENCE)
        site.environment |= {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}
        site.start()
        os.mkfifo(site.folder / "more.yaml")
        site.configure("include: more.yaml")
        # Opening the FIFO returns when the program reads it, which then blocks until it is closed.
        with open(site.folder / "more.yaml", "w"):
            assert [manager.recv(100) for _ in range(20)][1:] == [b"WATCHDOG=1"] * 19


def test_hundreds_of_sinks_run_under_a_cap_on_memory(site: Site) -> None:
    sinks = "".join(f"  s{number}: {{type: file, path: out/{number}}}\n" for number in range(300))
    site.configure("feeds: {a: {plugin: values, with: {items: [{id: 1}]}}}\nsinks:\n" + sinks)
    site.execute(
        ["scheduler", "run", "--once"], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    )
    assert [len(saved(site, f"out/{number}")) for number in range(300)] == [1] * 300
