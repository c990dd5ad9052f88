"""The commands reach a running program that has no socket sink."""

import threading

from harness import PATIENCE, Service, Site, column, until


def test_the_clients_find_the_program_by_its_configuration_from_any_folder(site: Site) -> None:
    path = site.write(
        "deep/" * 30 + "plugins.yaml",
        """
        state: {path: none}
        inputs: {city: null}
        feeds: {ticks: {plugin: timer, every: 1h}}
        sinks: {out: {type: stdout, from: city}}
        """,
    )
    before = site.files
    running = site.start("-c", path)
    relative = path.relative_to(site.folder)
    site.call("set", "city", "Oslo", "-c", relative)
    tail = site.spawn("scheduler", "tail", "--after", "0", "-c", relative)
    tail.wait_for_records(1)
    site.call("set", "city", "Lima", "-c", relative)
    assert tail.wait_for_records(2) == running.wait_for_records(2)
    status = site.call("status", "--json", "-c", relative).records[0]
    assert (list(status["sinks"]), status["head"], site.files) == (["out"], 2, before)
    assert "no sink reads 'ticks'" in site.call("tail", "--from", "ticks", "-c", relative, status=2).err
    running.stop()
    assert "nothing runs" in site.call("status", "-c", relative, status=1).err


def test_it_serves_the_names_that_a_reload_adds_and_answers_after_a_bad_edit(site: Site) -> None:
    site.configure("feeds: {a: {plugin: timer, every: 1h}}")
    running = site.start()
    site.configure("feeds: {a: {plugin: timer, every: 1h}, b: {plugin: timer, every: 1h}}")
    running.wait_for_log("reloaded")
    assert column(site.spawn("scheduler", "tail", "--from", "b", "--after", "0").wait_for_records(1), "feed") == ["b"]
    site.configure("feeds: {a: [")
    assert list(site.status()["feeds"]) == ["a", "b"]


def test_two_configurations_in_one_folder_are_told_apart(site: Site) -> None:
    for name in "ab":
        site.write(f"{name}.yaml", f"state: {{path: {name}}}\nfeeds: {{{name}: {{plugin: timer}}}}")
        site.start("-c", f"{name}.yaml")
    for name in "ab":
        assert list(site.call("status", "--json", "-c", f"{name}.yaml").records[0]["feeds"]) == [name]


def test_a_single_round_listens_too(site: Site, service: Service) -> None:
    may_answer = threading.Event()
    service["/slow"] = lambda: may_answer.wait(PATIENCE) and []
    site.configure('feeds: {slow: {plugin: http, with: {url: "$URL/slow"}}}')
    once = site.spawn("scheduler", "run", "--once")
    until(lambda: service.requests, "the poll")
    assert site.status()["feeds"]["slow"]["polls"] == 0
    may_answer.set()
    assert once.process.wait(PATIENCE) == 0
