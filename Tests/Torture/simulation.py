"""Many seeds of the simulation in Tests/Simulation, in a release build and on every core."""

import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from swift_tests import output_of
from trial import ROOT, Stage, Trial, named

PROGRAM = ROOT / ".build/release/simulation"
# A killed process leaves memory behind, so each run of the program plays only this many seeds.
SEEDS_A_RUN = 250


def play(first: int, count: int) -> tuple[int, int]:
    """Gives the numbers of records and of restarts."""
    # In memory, the sinks' syncs take no time.
    environment = os.environ | {"TMPDIR": "/dev/shm"}
    ended = subprocess.run([PROGRAM, str(first), str(count)], env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, f"`simulation {first} {count}` failed:\n{ended.stdout[-4000:]}{ended.stderr[:2000]}"
    records, restarts = re.findall(r"(\d+) records, (\d+) restarts", ended.stdout)[0]
    return int(records), int(restarts)


def seeds(stage: Stage) -> str:
    output_of(["swift", "build", "-c", "release", "--static-swift-stdlib", "--product", "simulation"], stage)
    total = int(os.environ.get("SIMULATION_SEEDS", "100000"))
    pool = ThreadPoolExecutor(os.cpu_count())
    stage.cleanup.callback(pool.shutdown, cancel_futures=True)
    runs = list(pool.map(lambda first: play(first, min(SEEDS_A_RUN, total - first)), range(0, total, SEEDS_A_RUN)))
    records, restarts = map(sum, zip(*runs, strict=True))
    return f"{total} seeds, {records} records, {restarts} restarts"


def trials() -> Iterator[tuple[str, Trial]]:
    return named(seeds)
