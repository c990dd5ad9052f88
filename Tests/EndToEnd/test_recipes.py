"""Each recipe of the manual does what it says, against a service on loopback or on the virtual clock."""

import json
import re

from harness import ROOT, Record, Reply, Service, Site, column, until
from manual import blocks


def recipe(site: Site, heading: str) -> str:
    """Saves a recipe with its hosts turned to the service, and returns its shell command, if it has one."""
    found = {b.language: b.text for b in blocks(ROOT / "docs/recipes.md") if b.heading.startswith(heading)}
    site.configure(re.sub(r"https://[\w.-]+", "$URL", found["yaml"]))
    site.write(".env", "GITHUB_TOKEN=sample-token\nCHAT_URL=$URL/chat")
    site.service["/chat"] = {}
    return found.get("sh", "")


def passes(site: Site, test: str) -> None:
    site.call("test", site.write("tests.yaml", test))


def rss(*numbers: int) -> Reply:
    items = "".join(f"<item><title>Post {n}</title><link>https://example.com/{n}</link></item>" for n in numbers)
    return Reply(f"<rss><channel><title>Blog</title>{items}</channel></rss>", content_type="application/rss+xml")


def test_only_new_releases_reach_the_chat(site: Site, service: Service) -> None:
    def release(number: int, prerelease: bool = False) -> Record:
        return {
            "id": number,
            "tag_name": f"v{number}",
            "html_url": f"https://example.com/{number}",
            "prerelease": prerelease,
        }

    recipe(site, "Releases")
    site.write("repositories.txt", "a/one\n")
    service["/repos/a/one/releases"] = service["/repos/a/two/releases"] = [release(1)]
    site.once()
    site.write("repositories.txt", "a/one\na/two\n")
    service["/repos/a/one/releases"] = [release(3, prerelease=True), release(2), release(1)]
    site.once()
    assert service.posted == [{"text": "a/one v2 is out: https://example.com/2"}]
    service["/repos/a/one/releases"] = [release(3), release(2), release(1)]
    site.once()
    assert service.posted[1:] == [{"text": "a/one v3 is out: https://example.com/3"}]


def test_the_digest_comes_at_seven_with_each_new_post_once(site: Site) -> None:
    recipe(site, "A morning digest")
    site.write("feeds.opml", '<opml><body><outline xmlUrl="$URL/a"/><outline xmlUrl="$URL/b"/></body></opml>')
    test = {
        "name": "two days",
        "for": "2d",
        "replies": [{"body": rss(1).body}, {"at": "2h", "body": rss(3, 2, 1).body}],
        "expect": {"digest": [{"at": "6h", "title": "2 new posts"}]},
    }
    passes(site, json.dumps({"tests": [test]}))


def test_the_digest_is_handed_to_mail(site: Site, service: Service) -> None:
    recipe(site, "A morning digest")
    path = site.folder / "plugins.yaml"
    path.write_text(path.read_text().replace("cron: 0 7 * * *, timeZone: Europe/Madrid", "within: 1h"))
    site.write("../bin/mail", '#!/bin/sh\n{ echo "$2"; cat; } >letter').chmod(0o755)
    site.write("feeds.opml", '<opml><body><outline xmlUrl="$URL/a"/></body></opml>')
    for posts in (rss(1), rss(3, 2, 1)):
        service["/a"] = posts
        site.once()
    letter = "2 new posts\nBlog: Post 3\nhttps://example.com/3\n\nBlog: Post 2\nhttps://example.com/2\n"
    assert (site.folder / "letter").read_text() == letter


def test_a_sync_that_fails_halfway_skips_and_repeats_nothing(site: Site, service: Service) -> None:
    def issue(number: int, day: int) -> Record:
        return {"id": number, "updated_at": f"2026-01-0{day}T00:00:00Z"}

    def since(day: int) -> str:
        return f"state=all&sort=updated&direction=asc&per_page=100&since=2026-01-0{day}T00%3A00%3A00Z"

    command = recipe(site, "An incremental sync")
    path = "/repos/swiftlang/swift/issues?"
    service[path + since(1)] = Reply([issue(1, 2)], headers={"Link": f'</two?{since(1)}>; rel="next"'})
    site.call("run", "--once", status=1)
    service["/two?" + since(1)] = [issue(2, 3)]
    site.once()
    service[path + since(3)] = [issue(2, 3), issue(1, 4)]
    site.once()
    records = [json.loads(line) for line in (site.folder / "issues.ndjson").read_text().splitlines()]
    assert [(r["id"], r["change"]) for r in records] == [("1", "added"), ("2", "added"), ("1", "changed")]
    assert site.execute(["sh", "-c", command.strip() + " | jq -c ."]).records == [issue(1, 4), issue(2, 3)]


def test_graphql_pages_go_by_the_token_and_errors_are_caught(site: Site, service: Service) -> None:
    def page(name: str, has_next: bool) -> Record:
        stars = {
            "nodes": [{"id": name, "nameWithOwner": name}],
            "pageInfo": {"hasNextPage": has_next, "endCursor": name},
        }
        return {"data": {"viewer": {"starredRepositories": stars}}}

    recipe(site, "GraphQL")
    replies = iter([page("a/one", True), page("a/two", False), {"errors": [{"message": "Bad query"}]}])
    service["/graphql"] = Reply(lambda: next(replies))
    assert column(site.once(), "title") == ["a/one", "a/two"]
    assert column(service.posted, "variables") == [{"after": None}, {"after": "a/one"}]
    assert "Bad query" in site.call("run", "--once", status=1).err


def test_the_bar_shows_its_line_at_once_and_follows_a_failure_and_the_recovery(site: Site, service: Service) -> None:
    def shows(line: str) -> None:
        until(lambda: bar.output.out.endswith(line + "\n"), line)

    command = recipe(site, "A status bar")
    service["/v1/forecast?latitude=40.42&longitude=-3.7&current=temperature_2m"] = {"current": {"temperature_2m": 13.6}}
    service["/api/v2/status.json"] = well = {"status": {"description": "All is well"}}
    site.once()
    site.start()
    bar = site.spawn("sh", "-c", command)
    shows("14°C | All is well")
    for reply, line in [(Reply({}, 404), "14°C | GitHub unknown"), (Reply(well), "14°C | All is well")]:
        service["/api/v2/status.json"] = reply
        site.call("fetch", "github")
        shows(line)


def test_health_turns_only_when_a_failure_or_a_silence_lasts(site: Site) -> None:
    recipe(site, "An alert")
    passes(
        site,
        """
        tests:
          - name: an outage, then nothing new
            for: 49h
            replies:
              - {body: [{id: 1}]}
              - {at: 1h, status: 404}
              - {at: 1h40m, body: [{id: 1}]}
            expect:
              health:
                - {at: 1h25m, title: posts is failing}
                - {title: posts is ok}
                - {at: 2d, title: posts is silent}
              errors: [{}, {}, {}, {}, {}, {}, {}, {data.count: 8}]
        """,
    )


def test_an_alert_has_the_services_words(site: Site, service: Service) -> None:
    recipe(site, "An alert")
    path = site.folder / "plugins.yaml"
    path.write_text(path.read_text().replace("success: 30m, ", ""))
    site.call("run", "--once", status=1)
    assert service.posted == [{"text": "posts is failing: HTTP 404: no such page"}]
