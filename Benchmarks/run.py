"""Runs scheduler and its peers in turn on the same work, and prints the figures as Markdown."""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import cluster
import growing
import history
import holding
import pages
import parents
import polling
import pushing
import reactive
import tables
import waiting
from stage import Stage, nginx

WORKS: dict[str, Callable[[Stage], None]] = {
    "first-poll": polling.first_poll,
    "nothing-new": polling.nothing_new,
    "rss": polling.rss,
    "html": pages.html,
    "pipeline": polling.pipeline,
    "tables": tables.tables,
    "large": growing.large_replies,
    "growth": growing.steps,
    "join": holding.join,
    "window": holding.window,
    "fan-out": waiting.fan_out,
    "webhooks": pushing.webhooks,
    "idle": waiting.idle,
    "start": waiting.start,
    "parents": parents.idle_values,
    "history": history.history,
    "operators": reactive.operators,
    "scale": polling.scale,
    "cluster": cluster.cluster,
    "cluster-distinct": cluster.cluster_distinct,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)} (default: all)")
    parser.add_argument("--program", type=Path, default=Path(".build/release/scheduler"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="leave out the peers that take ten seconds or more")
    arguments = parser.parse_args()
    if unknown := set(arguments.works) - set(WORKS):
        parser.error(f"no such work: {', '.join(sorted(unknown))}")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    # Not in /tmp, which may be memory: syncing to a real disk is part of the work.
    Path(".build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=Path(".build").resolve()) as folder, nginx(Path(folder)) as urls:
        stage = Stage(
            arguments.program.resolve(), Path(folder), arguments.runs, *urls, skips_slow_peers=arguments.quick
        )
        for work in arguments.works or WORKS:
            WORKS[work](stage)


if __name__ == "__main__":
    main()
