"""The recipes for pushed events and for mail do what they say."""

import hmac
import json
import re

from harness import ROOT, Reply, Service, Site, column, free_port, until
from manual import blocks
from push_servers import PASSWORD, Broker, MailServer, content, is_open, post, saved
from test_recipes import rss


def recipe(site: Site, page: str, heading: str, replacements: dict[str, str]) -> None:
    [text] = [block.text for block in blocks(ROOT / "docs/recipes" / page) if block.heading.startswith(heading)]
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    site.configure(re.sub(r"https://[\w.-]+", "$URL", text))
    site.write(".env", f"GITHUB_HOOK_SECRET={PASSWORD}\nMAIL_PASSWORD={PASSWORD}\nCHAT_URL=$URL/chat")


def test_each_new_issue_reaches_the_chat_once(site: Site, service: Service) -> None:
    def deliver(event: str, action: str, number: int) -> int:
        issue = {"id": number, "title": "Tea", "html_url": f"https://example.com/{number}", "user": {"login": "ada"}}
        body = json.dumps({"action": action, "issue": issue}).encode()
        signature = "sha256=" + hmac.digest(PASSWORD.encode(), body, "sha256").hex()
        return post(port, "/github", body, {"X-GitHub-Event": event, "X-Hub-Signature-256": signature})

    port, service["/chat"] = free_port(), {}
    recipe(site, "push.md", "GitHub", {"8090": str(port)})
    site.start()
    until(lambda: is_open(port), "the port")
    events = [("ping", "opened", 1), ("issues", "opened", 2), ("issues", "closed", 3), ("issues", "opened", 2)]
    assert [deliver(*event) for event in [*events, ("issues", "opened", 4)]] == [200] * 5
    until(lambda: len(service.posted) >= 2, "the messages")
    assert service.posted == [{"text": f"ada opened Tea: https://example.com/{number}"} for number in (2, 4)]


def test_every_change_of_a_reading_is_kept(site: Site) -> None:
    broker = Broker(site).start(allows_anyone=True)
    recipe(site, "push.md", "Sensor", {"1883": str(broker.port)})
    running = site.start()
    broker.wait_for_subscription("home/+/temperature")
    running.stop()
    broker.publish("home/hall/temperature", "20", "20", "21.5", "20")
    site.start()
    records = saved(site, 3, "temperatures")
    assert column(records, "id") == ["hall"] * 3 and column(records, "data") == [{"celsius": n} for n in (20, 21.5, 20)]


def test_new_posts_come_in_one_mail(site: Site, service: Service) -> None:
    with MailServer(auth_require_tls=False) as server:
        # The clock cannot be moved to the morning, so the digest is also sent at its third post.
        changes = {"mail.example.com:587": f"127.0.0.1:{server.port}", "collect: {": "collect: {count: 3, "}
        recipe(site, "mail.md", "A daily", changes)
        for first, second in [([1], [2]), ([3, 1], [2]), ([4, 3, 1], [5, 2])]:
            assert server.mails == []
            service["/feed.xml"], service["/atom.xml"] = rss(*first), rss(*second)
            site.once()
    assert server.subjects == ["New posts: 3"] and server.logins == [("bot@example.com", PASSWORD)]
    assert sorted(re.findall(r"Post (\d)\nhttps://example.com/\1", content(server.mails[0], "plain"))) == [
        "3",
        "4",
        "5",
    ]


def test_the_lines_that_a_page_has_changed_come_by_mail(site: Site, service: Service) -> None:
    with MailServer(auth_require_tls=False) as server:
        recipe(site, "mail.md", "A page", {"mail.example.com:587": f"127.0.0.1:{server.port}"})
        for time, days in [("9:00", 30), ("9:30", 30), ("10:00", 14)]:
            page = f"<title>Terms</title><time>{time}</time><p>Be kind.<p>Returns within {days} days."
            service["/terms"] = Reply(page, content_type="text/html")
            site.once()
    assert server.subjects == ["Changed: Terms"]
    assert "-Returns within 30 days.\n+Returns within 14 days." in content(server.mails[0], "plain")
