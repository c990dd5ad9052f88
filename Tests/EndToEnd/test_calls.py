"""Help, wrong calls and wrong configurations, with their exact messages."""

import re
import shlex

import pytest
from harness import ROOT, Site, column

WRONG_CALLS = {
    "rnu": "there is no command 'rnu'; did you mean 'run'?",
    "frobnicate": "there is no command 'frobnicate'; see 'scheduler --help'",
    "run --onec": "run has no option --onec; did you mean --once?",
    "run --once=yes": "--once takes no value",
    "run --replay": "--replay needs a DIR",
    "run --record a --replay b": "give --record or --replay, not both",
    "run --log-level loud": "--log-level takes one of debug, info, warning, error, not 'loud'",
    "set city": "set needs VALUE\nusage: scheduler set NAME VALUE [OPTIONS]",
    "check now": "unexpected 'now'\nusage: scheduler check [OPTIONS]",
    "tail --last few": "--last takes a whole number, not 'few'",
    "history tikcs": "there is no feed, stream or input 'tikcs'; did you mean 'ticks'?",
    "try tikcs": "there is no feed or stream 'tikcs'; did you mean 'ticks'?",
    "try example.com/feed": "there is no feed or stream 'example.com/feed'; a URL begins with https://",
    "reset tikcs": "there is no feed, stream or input 'tikcs'; did you mean 'ticks'?",
    "plan --for 30": "--for: '30' needs a unit, as in 30s, 5m or 1h30m",
    "plan --from soon": "--from takes a time such as 2026-03-01T00:00:00Z, not 'soon'",
    "plugins newsapy": "there is no plugin 'newsapy'; did you mean 'newsapi'?",
    "completions csh": "there are completions for bash, zsh and fish, not 'csh'",
}


def commands(site: Site) -> list[str]:
    return re.findall(r"^  ([a-z]+) ", site.call("--help").out, re.MULTILINE)


@pytest.mark.parametrize("call", WRONG_CALLS)
def test_a_wrong_call_says_what_is_wrong_and_does_nothing(site: Site, call: str) -> None:
    site.configure("feeds: {ticks: {plugin: timer}}")
    output = site.call(*shlex.split(call), status=2)
    assert (output.out, output.err) == ("", f"scheduler: {WRONG_CALLS[call]}\n")
    assert site.files == ["plugins.yaml"]


def test_no_command_is_a_wrong_call_that_shows_the_help(site: Site) -> None:
    assert site.call(status=2).err == site.call("--help").out


def test_the_version_is_three_numbers(site: Site) -> None:
    assert re.fullmatch(r"scheduler \d+\.\d+\.\d+\n", site.call("--version").out)


def test_each_command_has_help_with_an_example_and_is_in_the_manual_with_its_flags(site: Site) -> None:
    manual = (ROOT / "docs/commands.md").read_text()
    assert {"run", "try", "test", "completions"} <= set(commands(site))
    for command in commands(site):
        page = site.call(command, "--help").out
        assert f"scheduler {command}" in page.split("\nexample")[1]
        assert f"`{command}" in manual
        assert [
            flag for flag in re.findall(r"^  (?:-\w, )?(--[a-z-]+)", page, re.MULTILINE) if flag not in manual
        ] == []


def test_all_mistakes_of_a_configuration_come_at_once_before_any_request(site: Site) -> None:
    site.configure("""
        feeds:
          good: {plugin: http, with: {url: "$URL/good"}}
          bad:
            plugin: timer
            every: 30
        streams:
          all: {merge: [good, bda]}
    """)
    assert site.call("run", status=2).err.splitlines() == [
        "plugins.yaml:5:12: '30' needs a unit, as in 30s, 5m or 1h30m",
        "      every: 30",
        "             ^",
        "plugins.yaml:7:23: no feed, input or stream is named 'bda'; did you mean 'bad'?",
        "    all: {merge: [good, bda]}",
        "                        ^",
    ]
    assert (site.service.requests, site.files) == ([], ["plugins.yaml"])


def test_init_writes_a_file_that_runs(site: Site) -> None:
    assert site.call("init").err == "wrote plugins.yaml; now try 'scheduler run'\n"
    assert set(column(site.once("--replay", ROOT / "Examples/demo"), "kind")) == {"story"}


def test_init_never_replaces_a_file(site: Site) -> None:
    mine = site.write("plugins.yaml", "# mine\n")
    assert site.call("init", status=1).err == "scheduler: plugins.yaml exists already, and is left as it is\n"
    assert mine.read_text() == "# mine\n"


def test_paths_start_from_the_configuration_wherever_its_flag_stands(site: Site) -> None:
    site.write("other/a.yaml", "feeds: {ticks: {plugin: timer}}\nsinks: {out: {type: file, path: out.ndjson}}")
    site.call("-c", "other/a.yaml", "run", "--once")
    site.call("run", "--config=other/a.yaml", "--once")
    assert (site.folder / "other/out.ndjson").read_text().count("\n") == 2


def test_reset_makes_the_next_poll_a_first_run(site: Site) -> None:
    site.configure(
        "feeds: {a: {plugin: values, with: {items: [{id: 1}]}}, b: {plugin: values, with: {items: [{id: 2}]}}}"
    )
    assert (len(site.once()), len(site.once())) == (2, 0)
    site.call("reset", "a")
    assert column(site.once(), "feed") == ["a"]


def test_only_one_feed_may_read_standard_input(site: Site) -> None:
    site.configure("feeds: {a: {plugin: stdin}, b: {plugin: stdin}}")
    assert "1:29: the feed 'a' reads standard input already" in site.call("check", status=2).err
    site.configure("feeds: {a: {plugin: stdin, forEach: [1, 2]}}")
    assert "takes no 'forEach'" in site.call("check", status=2).err
