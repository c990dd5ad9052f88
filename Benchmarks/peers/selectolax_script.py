"""Reads the products of web pages with selectolax's Lexbor parser, and writes a record for each to a synced file.

It does less than we do: it remembers nothing, so it cannot tell what is new.
"""

from __future__ import annotations

import asyncio
import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import aiohttp
import orjson
import uvloop
from selectolax.lexbor import LexborHTMLParser, LexborNode


def text(node: LexborNode | None) -> str | None:
    return None if node is None else " ".join(node.text().split())


def link(node: LexborNode | None, attribute: str, base: str) -> str | None:
    return None if node is None else urljoin(base, node.attrs.get(attribute))


def records(url: str, body: bytes) -> list[dict[str, Any]]:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return [
        {
            "feed": "shop",
            "id": item.attrs.get("data-sku"),
            "fetchedAt": now,
            "title": text(item.css_first("h2")),
            "url": link(item.css_first("h2 a"), "href", url),
            "summary": text(item.css_first("p.about")),
            "image": link(item.css_first("img"), "src", url),
            "tags": [text(label) for label in item.css(".label")],
            "data": {"price": text(item.css_first(".price"))},
            "each": url,
        }
        for item in LexborHTMLParser(body).css("li.product")
    ]


async def main(connections: int) -> None:
    urls = iter(Path("urls").read_text().split())
    with Path("out.ndjson").open("wb") as output:

        async def work(session: aiohttp.ClientSession) -> None:
            for url in urls:
                async with session.get(url, raise_for_status=True) as reply:
                    found = records(url, await reply.read())
                output.writelines(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in found)

        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=connections)) as session:
            await asyncio.gather(*(work(session) for _ in range(connections)))
        output.flush()
        os.fdatasync(output.fileno())


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1])))
