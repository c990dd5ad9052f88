"""The library Reactive against Swift's AsyncStream."""

from __future__ import annotations

import subprocess
from pathlib import Path

from measuring import Contender, compare
from stage import Stage

PACKAGE = Path(__file__).resolve().parent / "operators"
SCRATCH = PACKAGE.parents[1] / ".build" / "operators"
VALUES = 1_000_000
WAYS = {"Reactive, from sequences": "sequence", "Reactive, from subjects": "subject", "AsyncStream": "stream"}


def operators(stage: Stage) -> None:
    """A million values through map, filter, merge and combineLatest."""
    build: list[str | Path] = ["swift", "build", "-c", "release", "--package-path", PACKAGE, "--scratch-path", SCRATCH]
    subprocess.run(build, stdout=subprocess.DEVNULL, check=True)
    result = SCRATCH / "result"
    contenders = [
        Contender(
            name,
            [SCRATCH / "release" / "operators", way, str(VALUES), result],
            SCRATCH,
            prepare=lambda: result.unlink(missing_ok=True),
            items=lambda: result.read_text().splitlines(),
        )
        for name, way in WAYS.items()
    ]
    kept = [7 * tripled for tripled in range(0, 3 * VALUES, 3) if tripled % 10]
    title = f"{VALUES:,} values through map, filter, merge and combineLatest"
    compare(title, contenders, [f"{len(kept)} {sum(kept)}"], stage.runs)
