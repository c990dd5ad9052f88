"""All our own YAML, in files and in the manual, passes `check` and the schema, and the manual's links work."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
import yaml
from harness import PROGRAM, ROOT, Site
from jsonschema import Draft7Validator, validators
from keys import RSA, pem
from manual import PAGES, Block, blocks

SAMPLES = [block for page in PAGES for block in blocks(page) if block.language == "yaml"]
# The Swift plugin's configuration is for a program of its own.
FILES = [
    path
    for pattern in ("plugins.yaml", "packaging/plugins.yaml", "Examples/*/plugins.yaml")
    for path in sorted(ROOT.glob(pattern))
    if path.parent.name != "swift-plugin"
]
OPML = '<opml version="2.0"><body><outline text="A" xmlUrl="https://example.com/feed.xml"/></body></opml>'
WRONG = [
    "feed: {}",
    "feeds: {a: {plugin: timer, evrey: 5m}}",
    "feeds: {a: {plugin: timer, every: 30}}",
    "feeds: {a: {plugin: timer, emit: [sometimes]}}",
    "feeds: {a: {plugin: hackernews, with: {limt: 3}}}",
    "feeds: {a: {plugin: hackernews, with: {limit: 9000}}}",
    "feeds: {a: {plugin: tmdb, with: {apiKey: k, posterSize: huge}}}",
    "feeds: {a: {plugin: timer}}\nstreams: {b: {from: a, steps: [{debounse: 1s}]}}",
    "feeds: {a: {plugin: timer}}\nsinks: {b: {type: file}}",
    "feeds: {a: {plugin: timer}}\nsinks: {b: {type: printer}}",
]


class CoreLoader(yaml.SafeLoader):
    """Leaves a date as text, as YAML 1.2 does."""


CoreLoader.add_constructor("tag:yaml.org,2002:timestamp", CoreLoader.construct_yaml_str)


def load(text: str) -> Any:
    return yaml.load(text, CoreLoader)


def schema_for(configuration: Path) -> Draft7Validator:
    schema = json.loads(
        subprocess.run([PROGRAM, "schema", "-c", configuration], capture_output=True, check=True).stdout
    )
    return validators.validator_for(schema)(schema)


def assert_valid(site: Site, path: Path) -> None:
    text = path.read_text()
    for name in re.findall(r"\$\{(\w+)\}", text):
        site.environment[name] = "https://example.com/hook" if name.endswith("URL") else "sample-value"
    site.call("check", "-c", path)
    assert [f"{error.json_path}: {error.message}" for error in schema_for(path).iter_errors(load(text))] == []


def configure(site: Site, sample: Block) -> Path:
    """Saves a configuration, beside the plugins of the checkout and the files that it names."""
    for declaration in [*ROOT.glob("Plugins/*/plugin.yaml"), *ROOT.glob("Examples/*/Plugins/*/plugin.yaml")]:
        shutil.copytree(declaration.parent, site.folder / "Plugins" / declaration.parent.name)
    for name in re.findall(r"\{file: ?([\w./-]+)\}", sample.text):
        site.write(name, OPML if name.endswith(".opml") else "sample-value\n")
    for name in re.findall(r"\$\{file:(app\.pem|account\.json)\}", sample.text):
        site.write(name, pem(RSA()) if name.endswith(".pem") else json.dumps({"private_key": pem(RSA())}))
    return site.write("plugins.yaml", sample.text)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.place)
def test_a_sample_in_the_manual_is_valid_as_what_it_is(site: Site, sample: Block) -> None:
    keys = load(sample.text)
    if "tests" in keys:
        # It tests the sample before it.
        configure(site, SAMPLES[SAMPLES.index(sample) - 1])
        site.call("test", site.write("tests.yaml", sample.text))
    elif "name" in keys:
        site.write("Plugins/Sample/plugin.yaml", sample.text)
        assert keys["summary"] in site.call("plugins", keys["name"]).out
    else:
        assert_valid(site, configure(site, sample))


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_configuration_of_ours_is_valid(site: Site, path: Path) -> None:
    assert_valid(site, path)


def test_the_first_configuration_and_the_schema_itself_are_valid(site: Site) -> None:
    site.call("init")
    assert_valid(site, site.folder / "plugins.yaml")
    validator = schema_for(site.folder / "plugins.yaml")
    validator.check_schema(validator.schema)


@pytest.mark.parametrize("text", WRONG)
def test_the_schema_refuses_what_check_refuses(site: Site, text: str) -> None:
    path = site.write("plugins.yaml", text)
    site.call("check", status=2)
    assert not schema_for(path).is_valid(load(text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_a_heading(page: Path) -> None:
    def exists(target: str) -> bool:
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if not (anchor and path.is_file()):
            return path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    assert [target for target in re.findall(r"\]\(([^):]+)\)", prose) if not exists(target)] == []
