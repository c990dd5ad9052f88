"""Runs the parts of the torture. Each trial prints a line with its figures, and the last line counts them."""

import argparse
import os
import shutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator

import credentials
import fuzzing
import kills
import misbehaving
import partition
import scarcity
import simulation
import swift_tests
from trial import Stage, Trial

Part = Callable[[], Iterator[tuple[str, Trial]]]

ON_THE_PROGRAM: dict[str, Part] = {
    "kills": kills.trials,
    "server": misbehaving.trials,
    "credentials": credentials.trials,
    "scarcity": scarcity.trials,
    "partition": partition.trials,
}
WITH_A_BUILD: dict[str, Part] = {
    "simulation": simulation.trials,
    "days": swift_tests.days,
    "fuzz": fuzzing.trials,
    "sanitizers": swift_tests.sanitizers,
}
PARTS = ON_THE_PROGRAM | WITH_A_BUILD


def passes(name: str, trial: Trial, stage: Stage) -> bool:
    began = time.monotonic()
    try:
        with stage.cleanup:
            figures = trial(stage)
    except Exception as error:
        reason = str(error) if isinstance(error, AssertionError) and str(error) else traceback.format_exc()
        print(f"FAIL {name}: {reason}\n     seed {stage.seed}; its files are in {stage.folder}", flush=True)
        return False
    shutil.rmtree(stage.folder)
    print(f"ok   {name}: {figures} [{time.monotonic() - began:.1f} s]", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="Tests/Torture/run", description=__doc__)
    parser.add_argument("--short", action="store_true", help="less of everything, and no part that needs a build")
    parser.add_argument("--seed", type=int, default=1, help="for the moments of the kills, and the fuzzers")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; PART/WORD picks trials")
    arguments = parser.parse_args()
    chosen = [text.partition("/") for text in arguments.parts or (ON_THE_PROGRAM if arguments.short else PARTS)]
    for part, _, word in chosen:
        if part not in PARTS or not any(word in name for name, _ in PARTS[part]()):
            parser.error(f"there is no {part}/{word}; the parts are {', '.join(PARTS)}")
        if part in ON_THE_PROGRAM and not os.access(os.environ.get("SCHEDULER", ""), os.X_OK):
            parser.error("set SCHEDULER to the program's path")
    outcomes = [
        passes(f"{part}/{name}", trial, Stage(is_short=arguments.short, seed=arguments.seed))
        for part, _, word in chosen
        for name, trial in PARTS[part]()
        if word in name
    ]
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
