"""The sinks `slack`, `discord`, `telegram` and `ntfy`."""

import json
import re
from typing import Any

from harness import ROOT, Reply, Site, column, until
from manual import blocks
from scripted import Scripted, in_turn, scripted_service  # noqa: F401
from test_sinks import saved

TOKEN = "42:sample-bot-token"
SINKS = {
    "slack": 'type: slack, url: "$URL/slack"',
    "discord": 'type: discord, url: "$URL/discord"',
    "telegram": f'type: telegram, baseURL: "$URL", token: "{TOKEN}", chat: "@news"',
    "ntfy": 'type: ntfy, url: "$URL/ntfy", token: sample-token',
}
PATHS = {name: f"/bot{TOKEN}/sendMessage" if name == "telegram" else f"/{name}" for name in SINKS}


def configure(site: Site, service: Scripted, items: Any, *names: str, more: str = "") -> None:
    service["/a"] = items
    for path in PATHS.values():
        service[path] = {}
    site.configure(
        f'feeds: {{a: {{plugin: http, with: {{url: "$URL/a"}}}}}}\n{more}\n'
        "sinks:\n  bad: {type: file, path: errors, from: errors}\n"
        + "".join(f"  {name}: {{{SINKS[name]}}}\n" for name in names or SINKS)
    )


def test_each_service_gets_plain_text_in_its_own_shape(site: Site, service: Scripted) -> None:
    link = "https://example.com/@a_b?c&d"
    configure(site, service, [{"id": 1, "title": "<!here> @all *1.5*\n# 2.\n3. \\", "url": link}])
    site.once()
    slack, discord, telegram, ntfy = (service.to(path)[0] for path in PATHS.values())
    assert json.loads(slack.body) == {
        "text": "&lt;!here&gt; @all *1.5*\n# 2.\n3. \\\nhttps://example.com/@a_b?c&amp;d",
        "mrkdwn": False,
    }
    assert json.loads(discord.body) == {
        "content": "\\<!here\\> @all \\*1.5\\*\n\\# 2.\n3\\. \\\\\n" + link,
        "allowed_mentions": {"parse": []},
    }
    assert json.loads(telegram.body) == {"chat_id": "@news", "text": "<!here> @\u2060all *1.5*\n# 2.\n3. \\\n" + link}
    assert ntfy.body.decode() == "<!here> @all *1.5*\n# 2.\n3. \\\n" + link
    assert ntfy.headers["Authorization"] == "Bearer sample-token"


def test_a_long_text_is_cut_between_escapes_and_one_that_just_fits_is_not(site: Site, service: Scripted) -> None:
    configure(site, service, [{"id": 1, "title": "<" * 5000}, {"id": 2, "title": "é" * 2000}])
    site.once()
    slack, discord, telegram, ntfy = ([r.body.decode() for r in service.to(path)] for path in PATHS.values())
    assert [json.loads(body)["text"] for body in slack] == ["&lt;" * 999 + "…", "é" * 2000]
    assert [json.loads(body)["content"] for body in discord] == ["\\<" * 999 + "…", "é" * 2000]
    assert [json.loads(body)["text"] for body in telegram] == ["<" * 4095 + "…", "é" * 2000]
    assert ntfy == ["<" * 3997 + "…", "é" * 2000]
    first, second = service.to("/ntfy")
    assert second.time - first.time >= 1


def test_a_batch_lists_its_items(site: Site, service: Scripted) -> None:
    items = [{"id": 1, "title": "One", "url": "https://example.com/1"}, {"id": 2}]
    configure(site, service, items, "ntfy", more="streams: {s: {from: a, steps: [{collect: {count: 2}}]}}")
    site.once()
    assert [request.body for request in service.to("/ntfy")] == [b"One\nhttps://example.com/1\n\n2"]


def test_once_waits_for_a_short_retry_after_and_leaves_a_long_one(site: Site, service: Scripted) -> None:
    configure(site, service, [{"id": 1}], "discord")
    service["/discord"] = in_turn(Reply({"retry_after": 1.4}, 429), {}, Reply({"retry_after": 600}, 429))
    site.once()
    first, second = service.to("/discord")
    assert second.time - first.time >= 1.4
    service["/a"] = [{"id": 2}]
    for _ in range(2):
        site.call("run", "--once", status=1)
    assert (len(service.to("/discord")), saved(site, "errors")) == (3, [])


def test_a_refusal_gives_the_services_words_without_the_token(site: Site, service: Scripted) -> None:
    configure(site, service, [{"id": 1}], "telegram")
    service[PATHS["telegram"]] = Reply({"ok": False, "description": f"chat not found by {TOKEN}"}, 400)
    log = site.call("run", "--once", "--log-level", "debug", status=1).err
    [message] = column(column(saved(site, "errors"), "data"), "message")
    assert "chat not found" in message and "sample-bot" not in message + log


def test_the_recipe_tells_of_a_rise_and_then_of_the_fall(site: Site, service: Scripted) -> None:
    [recipe] = blocks(ROOT / "docs/recipes/price-alert.md")
    site.configure(re.sub(r"https://[\w.-]+", "$URL", recipe.text).replace("1m", "50ms").replace("5m", "200ms"))
    site.write(".env", "NTFY_URL=$URL/topic")
    service["/topic"] = {}
    service["/ticker/COPPER"] = in_turn(*({"last": price} for price in ("97", "99", "101.5")))
    site.start()
    until(lambda: service.to("/topic"), "the alert")
    service["/ticker/COPPER"] = in_turn(*({"last": price} for price in ("99", "100", "97")))
    until(lambda: len(service.to("/topic")) == 2, "its end")
    assert [request.body for request in service.to("/topic")] == [b"Copper is up at 101.5", b"Copper is back at 97"]
