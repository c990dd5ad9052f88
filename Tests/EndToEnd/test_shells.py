"""Completions in the real shells, and the man page in the real `man`."""

import os
import pty
import re
from collections.abc import Callable

import pytest
from harness import Site, until

LINES = {
    "scheduler pl": {"plan", "plugins"},
    "scheduler run --re": {"--record", "--replay"},
    "scheduler run --log-format ": {"text", "json"},
    "scheduler plugins h": {"hackernews", "html", "http"},
    "scheduler completions ": {"bash", "zsh", "fish", "man"},
    "scheduler check -c feeds-": {"feeds-a.yaml", "feeds-b.yaml"},
}


def offered_on_a_terminal(site: Site, shell: list[str], setup: str, keys: str) -> set[str]:
    """Types the keys into an interactive shell, and returns the words that it lists."""
    keyboard, device = pty.openpty()
    site.environment["TERM"] = "dumb"
    running = site.spawn("setsid", "--ctty", "--wait", *shell, stdin=device, stdout=device, stderr=device)
    os.close(device)
    os.set_blocking(keyboard, False)
    with open(keyboard, "r+b", buffering=0) as terminal:
        shown = bytearray()

        def prompts() -> int:
            shown.extend(terminal.read(65536) or b"")
            return shown.count(b"ready>")

        terminal.write(f"{setup}; PS1=read''y'> '\n".encode())
        until(lambda: prompts() >= 1, "the prompt")
        terminal.write(keys.encode())
        until(lambda: prompts() >= 2, "the list of words")
    running.process.wait()
    listing = shown.decode().split("ready>")[1].splitlines()[1:]
    return {word for line in listing for word in re.split(r" +-- ", line)[0].split()}


def bash(site: Site, line: str) -> set[str]:
    return offered_on_a_terminal(site, ["bash", "--norc"], "source <(scheduler completions bash)", line + "\x1b?")


def zsh(site: Site, line: str) -> set[str]:
    site.write("functions/_scheduler", site.call("completions", "zsh").out)
    setup = "fpath=($PWD/functions); fpath+=(${(f)\"$(zsh -fc 'print -l $fpath')\"}); autoload compinit; compinit -uD"
    return offered_on_a_terminal(site, ["zsh", "-f"], setup + "; unsetopt always_last_prompt", line + "\x04")


def fish(site: Site, line: str) -> set[str]:
    output = site.execute(["fish", "--no-config", "-c", f"scheduler completions fish | source; complete -C '{line}'"])
    assert output.err == ""
    return {entry.split("\t")[0] for entry in output.out.splitlines()}


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("shell", [bash, zsh, fish])
def test_a_shell_offers_the_words_that_fit(site: Site, shell: Callable[[Site, str], set[str]], line: str) -> None:
    for name in ("feeds-a.yaml", "feeds-b.yaml"):
        site.write(name, "")
    offered = shell(site, line)
    # Where nothing is typed yet, bash offers the flags too.
    assert {word for word in offered if "--" in line or not word.startswith("--")} == LINES[line]


def test_the_man_page_renders_without_warnings(site: Site) -> None:
    page = site.write("scheduler.1", site.call("completions", "man").out)
    output = site.execute(["man", "--warnings=w", "--local-file", page])
    assert output.err == ""
    for words in ("SCHEDULER(1)", "EXIT STATUS", "--replay DIR", "scheduler run --once | jq .title"):
        assert words in output.out
