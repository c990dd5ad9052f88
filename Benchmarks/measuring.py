"""Times whole processes in turn, and prints medians and ratios."""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Figures:
    wall: float
    cpu: float
    megabytes: float


@dataclass
class Contender:
    """`prepare` runs before each run and `items` after it; neither is timed."""

    name: str
    command: Sequence[str | Path]
    folder: Path
    prepare: Callable[[], object] = lambda: None
    items: Callable[[], Sequence[str]] | None = None
    # A slow peer runs once, so that the whole benchmark stays within minutes.
    is_slow: bool = False
    runs: list[Figures] = field(default_factory=list)

    @property
    def median(self) -> Figures:
        return Figures(
            statistics.median(run.wall for run in self.runs),
            statistics.median(run.cpu for run in self.runs),
            statistics.median(run.megabytes for run in self.runs),
        )


def measure(command: Sequence[str | Path], folder: Path) -> Figures:
    """GNU time starts the command, since a child of this process would inherit its peak of memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed: list[str | Path] = ["/usr/bin/time", "-o", report.name, "-f", "%U %S %M", *command]
        began = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        wall = time.perf_counter() - began
        if done.returncode:
            raise SystemExit(f"{command[0]} ended with {done.returncode}: {done.stderr.decode()[-2000:]}")
        user, system, kilobytes = map(float, report.read().split())
    return Figures(wall, user + system, kilobytes / 1024)


def thread_shares(command: Sequence[str | Path], folder: Path) -> dict[str, float]:
    """Each kind of thread's share of the CPU time of one run, the largest first. /proc is read every 2 ms."""
    latest: dict[str, tuple[str, int]] = {}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError):
                for task in Path(f"/proc/{process.pid}/task").iterdir():
                    kind = (task / "comm").read_text().rstrip("-0123456789 \n")
                    latest[task.name] = (kind, int((task / "schedstat").read_text().split()[0]))
            time.sleep(0.002)
    nanoseconds = Counter[str]()
    for kind, spent in latest.values():
        nanoseconds[kind] += spent
    return {kind: spent / nanoseconds.total() for kind, spent in nanoseconds.most_common()}


def compare(title: str, contenders: list[Contender], expected: Sequence[str], runs: int) -> None:
    """Runs the contenders in turn, checks what each gave, and prints them against the first."""
    wanted = sorted(expected)
    for turn in range(runs):
        for contender in contenders:
            if turn and contender.is_slow:
                continue
            contender.prepare()
            subprocess.run(["sync"], check=True)
            contender.runs.append(measure(contender.command, contender.folder))
            if contender.items and sorted(given := contender.items()) != wanted:
                raise SystemExit(f"{title}: {contender.name} gave {len(given)} items, not the {len(wanted)} expected")
    print(f"\n### {title}\n\n| | wall s | CPU s | peak MB | wall, against ours | runs |\n|---|--:|--:|--:|--:|--:|")
    for contender in contenders:
        own = contender.median
        ratio = own.wall / contenders[0].median.wall
        cells = f"{own.wall:.3f} | {own.cpu:.2f} | {own.megabytes:.0f} | {ratio:.2f}× | {len(contender.runs)}"
        print(f"| {contender.name} | {cells} |", flush=True)
