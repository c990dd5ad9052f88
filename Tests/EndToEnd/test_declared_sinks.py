"""Kinds of sink that a plugin.yaml declares."""

import json

from harness import ROOT, Service, Site
from jsonschema import Draft7Validator
from manual import blocks

FEED = "feeds: {a: {plugin: values, with: {items: [{id: 1, title: '{{ \"{{\" }} $options }}'}]}}}\n"


def pager(site: Site) -> None:
    [text] = [b.text for b in blocks(ROOT / "docs/writing-plugins.md") if b.heading == "A sink"]
    site.write("Plugins/Pager/plugin.yaml", text)


def test_the_sink_of_the_manual_posts_with_its_options(site: Site, service: Service) -> None:
    pager(site)
    service["/enqueue"] = {}
    site.configure(
        FEED + "sinks: {out: {type: pager, routingKey: key-of-the-test, baseURL: $URL, retry: {attempts: 2}}}"
    )
    site.once()
    assert service.posted == [{"summary": "{{ $options }}", "severity": "warning"}]
    assert service.headers[0]["Authorization"] == "Bearer key-of-the-test"


def test_a_command_runs_in_its_plugins_folder_and_may_take_any_name(site: Site) -> None:
    site.write("Plugins/Source/plugin.yaml", "{name: file, plugin: values, with: {items: [{id: 1}]}}")
    site.write(
        "Plugins/Sink/plugin.yaml",
        """
        name: file
        options: {wait: {type: duration, default: 1m}, zip: {type: text}}
        sink: exec
        with: {command: [sh, -c, 'echo "$0" > said', "{{ .id }} {{ $options.wait }} {{ $options.zip }}"]}
        """,
    )
    site.configure("feeds: {a: {plugin: file}}\nsinks: {out: {type: file, zip: 01234}}")
    site.once()
    assert (site.folder / "Plugins/Sink/said").read_text() == "1 60 01234\n"


def test_it_is_listed_checked_and_in_the_schema(site: Site) -> None:
    pager(site)
    sources, sinks = site.call("plugins").out.split("\nSinks:\n")
    assert "hackernews" in sources and "Wakes whoever is on call" in sinks and "stdout" in sinks
    assert "severity (info, warning, critical; default warning)" in site.call("plugins", "pager").out
    assert "Options, under `with`" in site.call("plugins", "exec").out.split("The sink exec")[0]
    site.configure(FEED + "sinks: {out: {type: pager, severity: loud}}")
    mistakes = site.call("check", status=2).err
    assert "needs 'routingKey'" in mistakes and "'loud' is not one of" in mistakes
    schema = Draft7Validator(json.loads(site.call("schema").out))
    assert schema.is_valid({"sinks": {"out": {"type": "pager", "routingKey": "k"}}})
    assert not schema.is_valid({"sinks": {"out": {"type": "pager"}}})


def test_an_unset_variable_is_a_mistake_only_where_the_sink_is_used(site: Site) -> None:
    site.write("Plugins/A/plugin.yaml", "{name: mine, sink: webhook, with: {url: '${MY_URL}'}}")
    site.configure(FEED)
    site.call("check")
    site.configure(FEED + "sinks: {out: {type: mine}}")
    assert "MY_URL is not set" in site.call("check", status=2).err


def test_a_client_finds_the_socket_beside_such_a_sink(site: Site, service: Service) -> None:
    pager(site)
    site.configure(FEED + "sinks: {out: {type: pager, routingKey: key-of-the-test, baseURL: $URL}}")
    site.start()
    assert "out" in json.dumps(site.status())
