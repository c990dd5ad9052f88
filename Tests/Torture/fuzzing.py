"""libFuzzer, with the address sanitizer, on each parser of ours. The seeds are our own samples, tests and docs."""

import functools
import os
import re
from collections.abc import Iterator

from swift_tests import output_of
from trial import ROOT, Stage, Trial

SCRATCH = ROOT / ".build/fuzz"
WHOLE = r"(?s).+"
LITERALS = r'"((?:[^"\\\n]|\\.)+)"'
FEEDS = [(f"Plugins/**/*.{ending}", WHOLE) for ending in ("rss", "atom", "rdf", "xml")]
JSON = [("Plugins/*/cases/*.json", WHOLE)]
CSV = [("Plugins/**/*.csv", WHOLE), ("Tests/FormatsTests/CSV*.swift", LITERALS)]

# For each target of Fuzz/Target.swift: files, and the pattern of the seeds in them.
SEEDS = {
    "json": [*JSON, ("Tests/JSONValueTests/*.swift", r'#"(.+?)"#')],
    "jq": [("Tests/ExpressionsTests/*.swift", r"(?m)^ *(.+) ⟹")],
    "template": [("Tests/ExpressionsTests/Template*.swift", LITERALS), ("Examples/**/*.yaml", r"\S*\{\{.*\}\}")],
    "csv": CSV,
    "xml": [*FEEDS, ("Tests/FormatsTests/XML*.swift", r"<.*>")],
    "feed": [*FEEDS, ("Plugins/RSS/cases/*.json", WHOLE)],
    "body": [*FEEDS, *CSV, ("Examples/**/*.http", r"(?is)content-type: (.{1,600})")],
    "sheet": [("Tests/FormatsTests/Workbook*.swift", r"<(?:row|c)\b[^\"]*>")],
    "list": [*CSV, ("Tests/FormatsTests/*List*.swift", LITERALS), ("Examples/**/*.opml", WHOLE)],
    "pieces": [*CSV, *JSON, ("Plugins/**/*.ndjson", WHOLE), ("Tests/JSONValueTests/*.swift", r'#"(.+?)"#')],
    "html": [*FEEDS, ("Tests/PluginKitTests/*.swift", r"<.*>")],
    "date": [("Tests/PluginKitTests/*Date*.swift", LITERALS), ("Plugins/**/*.rss", r"Date>(.+)</")],
    "url": [("Tests/PluginKitTests/WebAddress*.swift", LITERALS), ("Tests/TransportTests/Address*.swift", LITERALS)],
    "headers": [("Tests/Torture/headers.txt", r"(?:.+\n)+")],
    "cron": [("Tests/CronTests/*.swift", LITERALS)],
    "quantity": [("docs/configuration.md", r"`([0-9][^`]*)`")],
    "yaml": [("Examples/**/*.yaml", WHOLE), ("docs/*.md", r"(?s)```yaml\n(.*?)```")],
    "recording": [("Examples/**/*.http", WHOLE)],
    "socket": [("docs/socket.md", r'\{"op".*?\}'), ("Tests/DeliveryTests/Socket*.swift", r'\{"op".*\}')],
}


def fuzz(target: str, stage: Stage) -> str:
    if not (program := os.environ.get("FUZZER")):
        # SwiftPM passes two `--sanitize` on in either order, and one order has no coverage. So a last flag names both.
        build = ["--sanitize", "fuzzer", "-Xswiftc", "-sanitize=fuzzer,address", "--disable-index-store"]
        command = ["swift", "build", "--scratch-path", str(SCRATCH), "--product", "Fuzz", *build]
        output_of([*command, "-Xswiftc", "-parse-as-library"], stage, SCHEDULER_FUZZ="1")
        program = str(SCRATCH / "debug/Fuzz")
    seeds = {
        seed
        for files, pattern in SEEDS[target]
        for path in ROOT.glob(files)
        for seed in re.findall(pattern.encode(), path.read_bytes())
    }
    assert seeds, "there are no seeds"
    # The corpus stays, so each run goes on from the last.
    corpus = SCRATCH / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(seeds)):
        (corpus / f"seed-{number}").write_bytes(seed)
    seconds = os.environ.get("FUZZ_SECONDS", "600")
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=60", "-rss_limit_mb=3000"]
    command = [program, *limits, f"-seed={stage.seed}", f"-artifact_prefix={stage.folder}/", str(corpus)]
    # The leak check misses pointers inside Swift's enums, and so reports the constant tables of declared options.
    reads_options = target in ("yaml", "pieces")
    text = output_of(command, stage, FUZZ_TARGET=target, ASAN_OPTIONS=f"detect_leaks={int(not reads_options)}")
    figures = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", text)
    assert figures, "the fuzzer was built without coverage, and so searched blindly"
    runs, edges = figures[0]
    return f"{runs} inputs from {len(seeds)} seeds, {edges} edges"


def trials() -> Iterator[tuple[str, Trial]]:
    for target in SEEDS:
        yield target, functools.partial(fuzz, target)
