"""Plugins that are programs."""

import json
import shutil
import sys
import textwrap
from pathlib import Path
from urllib.parse import urlencode

import pytest
from harness import ROOT, Reply, Service, Site, column, until
from manual import blocks

PRELUDE = """
import json, os, sys, time

def say(op, **fields):
    print(json.dumps({"op": op, **fields}), flush=True)

def ask(op, **fields):
    say(op, **fields)
    return json.loads(sys.stdin.readline() or sys.exit())

while line := sys.stdin.readline():
    poll = json.loads(line)
    options, cursor = poll["options"], poll["cursor"]
"""
ERRORS = "sinks: {out: {type: stdout}, errors: {type: file, path: errors.ndjson, from: errors}}\n"


def program(site: Site, body: str, options: str = "") -> None:
    """Saves the plugin `mine`, which runs `body` for each poll."""
    site.write("Plugins/Mine/mine.py", PRELUDE + textwrap.indent(textwrap.dedent(body), "    "))
    site.write(
        "Plugins/Mine/plugin.yaml", f"{{name: mine, options: {{{options}}}, program: [{sys.executable}, mine.py]}}"
    )


def is_running(process: str) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def errors(site: Site) -> list[dict[str, str]]:
    return [json.loads(line)["data"] for line in (site.folder / "errors.ndjson").read_text().splitlines()]


def test_the_program_of_the_manual_runs(site: Site, service: Service) -> None:
    found = {block.language: block.text for block in blocks(ROOT / "docs/programs.md")}
    site.write("Plugins/Recipes/plugin.yaml", found["yaml"])
    site.write("Plugins/Recipes/recipes.py", found["python"])
    site.configure("feeds: {a: {plugin: recipes, with: {baseURL: $URL}}}")
    assert "no such page" in site.call("run", "--once", status=1).err
    service["/new"] = [{"id": 1, "name": "Soup"}]
    assert [(r["plugin"], r["id"], r["title"]) for r in site.once()] == [("recipes", "1", "Soup")]


def test_the_example_pages_and_goes_on_from_its_cursor(site: Site, service: Service) -> None:
    def hits(start: int, page: int, pages: int, *times: int) -> None:
        query = {"query": "sqlite", "tags": "comment", "numericFilters": f"created_at_i>={start}", "page": page}
        found = [
            {"objectID": str(t), "story_title": "A story", "author": "ada", "created_at_i": t, "comment_text": "Hi"}
            for t in times
        ]
        service["/search_by_date?" + urlencode(query)] = {"hits": found, "nbPages": pages}

    shutil.copytree(ROOT / "Examples/python-plugin/Plugins", site.folder / "Plugins")
    script = site.folder / "Plugins/Mentions/mentions.py"
    script.write_text(script.read_text().replace("time.time()", "1_700_003_600"))
    site.configure("feeds: {a: {plugin: mentions, with: {words: sqlite, since: 1h, baseURL: $URL}}}")
    hits(1_700_000_000, 0, 2, 1_700_000_002)
    hits(1_700_000_000, 1, 2, 1_700_000_001)
    hits(1_700_000_002, 0, 1, 1_700_000_003, 1_700_000_002)
    assert [column(site.once(), "id") for _ in range(2)] == [["1700000002", "1700000001"], ["1700000003"]]


@pytest.mark.parametrize(("ending", "processes"), [("", 1), ("sys.stdin.readline(); break", 4), ("break", 4)])
def test_a_program_may_serve_the_next_poll_or_exit(site: Site, ending: str, processes: int) -> None:
    program(site, f'ask("page", items=[{{"id": options["n"], "title": os.getpid()}}])\nsay("done")\n{ending}', "n: {}")
    site.configure("""
        feeds: {a: {plugin: values, with: {items: [{id: 1}, {id: 2}, {id: 3}, {id: 4}]}}}
        streams: {b: {from: a, steps: [{flatMap: {plugin: mine, maxConcurrent: 1, with: {n: "{{ .id }}"}}}]}}
    """)
    records = site.once()
    assert (column(records, "id"), len(set(column(records, "title")))) == (list("1234"), processes)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("os.abort()", "plugin", "signal 6"),
        ("sys.exit()", "plugin", "exited before it sent 'done'"),
        ("print('Hello', flush=True)", "plugin", "is not JSON (Hello)"),
        ("say('page', itmes=[])", "plugin", "a page needs a list 'items'"),
        ("print('x' * 9000, flush=True)", "limit", "longer than limits.bodySize"),
        ("while True: print(end='x' * 9000)", "timeout", "sent no line for 2s"),
    ],
)
def test_a_fault_costs_one_poll_and_keeps_the_cursor(site: Site, fault: str, kind: str, words: str) -> None:
    site.configure("limits: {bodySize: 8KB}\nfeeds: {a: {plugin: mine, timeout: 2s}}\n" + ERRORS)
    start = 'ask("page", items=[{"id": "before"}], cursor=1)\nprint("Last words", file=sys.stderr, flush=True)\n'
    program(site, f"{start}{fault}\ntime.sleep(20)")
    assert column(site.call("run", "--once", status=1).records, "id") == ["before"]
    [error] = errors(site)
    assert error["type"] == kind and words in error["message"] and "Last words" in error["message"]
    program(site, 'ask("page", items=[{"id": f"after {cursor}"}])\nsay("done")')
    assert column(site.once(), "id") == ["after None"]


def test_only_a_feed_without_a_cursor_emits_removed(site: Site) -> None:
    body = """
        if not os.path.exists(poll["feed"]):
            open(poll["feed"], "w")
            ask("page", items=[{"id": 1}], cursor=options["cursor"])
        say("done")
    """
    program(site, body, "cursor: {}")
    site.configure("""
        defaults: {plugin: mine, emit: [added, removed]}
        feeds: {whole: {}, incremental: {with: {cursor: 5}}}
    """)
    assert len(site.once()) == 2
    assert [(r["feed"], r["change"]) for r in site.once()] == [("whole", "removed")]


def test_a_program_without_a_url_option_names_no_origin(site: Site, service: Service) -> None:
    program(
        site, 'ask("page", items=[{"id": ask("request", url=options["at"])["op"]}])\nsay("done")', "at: {type: text}"
    )
    site.configure("feeds: {a: {plugin: mine, with: {at: $URL/a}}}")
    assert (column(site.once(), "id"), service.requests) == (["failure"], [])


def test_a_large_reply_and_many_unread_answers_do_not_block(site: Site, service: Service) -> None:
    service["/a"] = Reply("x" * 1_000_000, content_type="text/plain")
    body = """
        say("request", url=options["at"])
        say("page", items=[{"id": "early", "title": "y" * 200_000}])
        say("page", items=[{"id": len(json.loads(sys.stdin.readline())["body"])}])
        say("done")
        break
    """
    program(site, body, "at: {type: url}")
    site.configure("feeds: {a: {plugin: mine, with: {at: $URL/a}}}")
    assert column(site.once(), "id") == ["early", "1000000"]


def test_a_stop_closes_the_programs_input(site: Site) -> None:
    program(site, 'ask("page", items=[{"id": 1}])\nsys.stdin.read()\nopen("closed", "w")')
    site.configure("feeds: {a: {plugin: mine}}")
    running = site.start()
    running.wait_for_records(1)
    assert running.stop() == 0
    until((site.folder / "Plugins/Mine/closed").exists, "the program to see the end of its input")


def test_a_program_that_will_not_end_does_not_outlive_the_scheduler(site: Site) -> None:
    program(site, 'ask("page", items=[{"id": os.getpid()}])\nsay("done")\ntime.sleep(60)')
    site.configure("feeds: {a: {plugin: mine}}")
    [record] = site.once()
    until(lambda: not is_running(record["id"]), "the program to be killed")


def test_typed_options_reach_a_plugin_over_a_built_in_one_too(site: Site) -> None:
    site.write(
        "Plugins/A/plugin.yaml",
        """
        name: mine
        options:
          wait: {type: duration, default: 1500ms}
          zip: {type: text}
          days: {type: list, choices: [mon, tue]}
        plugin: values
        with: {items: ["{{ $options }}"]}
        """,
    )
    site.configure("feeds: {a: {plugin: mine, with: {zip: 10115, days: Mon}}}")
    assert column(site.once(), "data") == [{"wait": 1.5, "zip": "10115", "days": ["mon"]}]
    assert "default 1s500ms" in site.call("plugins", "mine").out


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "needs 'plugin', 'program' or 'sink'"),
        ("program: []", "'program' needs the program's name"),
        ("program: a, plugin: exec", "'plugin' does not go with 'program'"),
        ("program: a, options: {n: {type: nubmer}}", "did you mean 'number'?"),
        ("program: a, options: {n: {type: flag, default: 3}}", "expected true or false"),
        ("program: a, options: {n: {type: url, choices: [a]}}", "'choices' goes with the type text or list"),
    ],
)
def test_check_names_the_mistakes_of_a_plugin_file(site: Site, keys: str, words: str) -> None:
    site.write("Plugins/A/plugin.yaml", f"{{name: mine, {keys}}}")
    site.configure("feeds: {a: {plugin: mine}}")
    [line] = [line for line in site.call("check", status=2).err.splitlines() if ".yaml:" in line]
    assert line.startswith("Plugins/A/plugin.yaml:1:") and words in line
