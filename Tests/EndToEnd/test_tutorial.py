"""The tutorial, followed word for word, but on a free port."""

import re
import socket
import time

from harness import ROOT, Running, Site, free_port, until
from manual import blocks

# What the reader leaves running.
LASTING = ("python3 -m http.server", "scheduler run\n", "scheduler tail", "tail -F")


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for_output(running: Running, text: str) -> None:
    until(lambda: running.output.out == text, f"{text!r} from {running.process.args!r}")


def test_the_tutorial_prints_what_it_says(site: Site) -> None:
    port, market = free_port(), site.folder / "market.json"
    last: Running | str = ""
    program: Running | None = None
    for block in blocks(ROOT / "docs/tutorial.md"):
        text = block.text.replace("8000", str(port))
        if "sed -i" in text and market.name in text:
            # The service's Last-Modified counts whole seconds, and a reader takes longer than one over a step.
            until(lambda: time.time() > market.stat().st_mtime + 1.1, "the next second")
        if block.language in ("json", "yaml"):
            site.write(re.findall(r"Save this as\s`(.+)`", block.lead)[-1], text)
        elif block.language == "sh" and text.startswith(LASTING):
            last = site.spawn("bash", "-c", text)
            program = last if text.startswith("scheduler run") else program
            until(lambda: is_open(port), "the service")
        elif block.language == "sh":
            reloads = program.output.err.count("reloaded") if program else 0
            output = site.execute(["bash", "-e", "-o", "pipefail", "-c", text])
            if program and text.endswith(" plugins.yaml\n"):
                program.wait_for_log("reloaded", reloads + 1)
            last = output.out or output.err
        elif isinstance(last, Running):
            wait_for_output(last, text)
        else:
            assert last == text, block.place
    assert program and program.output.out == "Desk lamp for 15\nBicycle for 75\n"
    assert (site.folder / "bargains.csv").exists()
