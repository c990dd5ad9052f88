"""The project's Markdown pages, and the code blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

PAGES = sorted(
    path
    for pattern in ("*.md", "docs/**/*.md", "Plugins/**/README.md", "Examples/README.md", "Examples/*/README.md")
    for path in ROOT.glob(pattern)
)


@dataclass
class Block:
    place: str
    heading: str
    # The prose since the block before.
    lead: str
    language: str
    text: str


def blocks(page: Path) -> list[Block]:
    source, found, end, heading = page.read_text(), [], 0, ""
    for match in re.finditer(r"^```(\w*)\n(.*?)^```$", source, re.MULTILINE | re.DOTALL):
        lead, end = source[end : match.start()], match.end()
        heading = [heading, *re.findall(r"^#+ (.*)", lead, re.MULTILINE)][-1]
        line = source.count("\n", 0, match.start()) + 1
        found.append(Block(f"{page.relative_to(ROOT)}:{line}", heading, lead, match[1], match[2]))
    return found
