"""The commands for a state with a past: renames, half-saved files, rotated tokens and stored values."""

import itertools
from typing import Any

import pytest
from harness import Handler, Reply, Service, Site, column, until


class FormHandler(Handler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()


def ask(site: Site, *arguments: str) -> Any:
    return site.call(*arguments, "--json").records[0]


def configure_feed(site: Site, name: str, was: str = "", paused: str = "false") -> None:
    site.configure(f"""
        feeds:
          {name}: {{plugin: http, with: {{url: $URL/posts}}, {was and f"was: {was}"}}}
        sinks:
          out: {{type: stdout, paused: {paused}}}
    """)


def test_records_under_an_old_name_outlast_a_second_rename_and_the_was_line(site: Site, service: Service) -> None:
    for number, (name, was) in enumerate([("posts", ""), ("blog", "posts"), ("journal", "blog")]):
        service["/posts"] = [{"id": number}]
        configure_feed(site, name, was, paused="true")
        assert ask(site, "check", "--state")["effects"] == []
        assert site.once() == []
    configure_feed(site, "journal")
    assert ask(site, "check", "--state")["effects"] == []
    delivered = site.once()
    assert column(delivered, "feed") == ["posts", "blog", "journal"]
    assert site.call("history", "journal").records == delivered
    assert ask(site, "resend", "out", "--after", "0")["records"] == 3
    assert site.once() == delivered


@pytest.mark.parametrize(
    ("watch", "edited_watch", "field", "repeats"),
    [
        (".title", ".title", "title", True),
        (".title", ".title", "summary", False),
        ("[.url, .title]", "[.url, .title]", "title", True),
        ("[.url, .title]", "[.url, .title]", "summary", False),
        (".publishedAt | tostring", ".publishedAt | tostring", "publishedAt", True),
        ("del(.fetchedAt, .title)", "del(.fetchedAt, .title)", "summary", True),
        (".title", "[.title]", "title", False),
    ],
)
def test_check_foretells_whether_an_edited_field_under_a_watch_repeats_items(
    site: Site, watch: str, edited_watch: str, field: str, repeats: bool
) -> None:
    def configure(watch: str, value: str) -> None:
        options = f"{{url: $URL/posts, fields: {{{field}: {value}}}}}"
        site.configure(f"feeds: {{posts: {{plugin: http, watch: '{watch}', with: {options}}}}}")

    site.service["/posts"] = [{"id": 1, "old": "2020-01-01", "new": "2021-01-01"}]
    configure(watch, ".old")
    assert len(site.once()) == 1
    configure(edited_watch, ".new")
    effects = site.call("check", "--state", "--json", status=int(repeats)).records[0]["effects"]
    assert column(effects, "effect") == (["anew"] if repeats else [])
    assert column(site.once(), "change") == (["changed"] if repeats else [])


def test_an_old_name_that_is_used_again_belongs_to_the_new_feed(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": 1}]
    for name, was in [("posts", ""), ("blog", "posts")]:
        configure_feed(site, name, was)
        site.once()
    site.configure("""
        feeds:
          blog: {plugin: http, with: {url: $URL/posts}}
          posts: {plugin: http, with: {url: $URL/posts}}
        sinks:
          out: {type: stdout, from: blog}
          other: {type: file, path: other.ndjson, from: posts}
    """)
    assert site.once() == []


def test_a_sink_that_has_left_with_nothing_to_write_is_no_loss(site: Site, service: Service) -> None:
    feeds = "feeds: {posts: {plugin: http, with: {url: $URL/posts}}}\n"
    service["/posts"] = []
    site.configure(feeds)
    running = site.start()
    site.configure(feeds + "sinks: {out: {type: file, path: out.ndjson}}")
    running.wait_for_log("reloaded")
    service["/posts"] = [{"id": 1}]
    site.call("fetch", "posts")
    until(lambda: site.call("history").records, "the record")
    assert ask(site, "check", "--state")["effects"] == []


def test_orders_and_history_reach_a_program_whose_file_is_broken(site: Site, service: Service) -> None:
    service["/posts"] = [{"id": 1}]
    configure_feed(site, "posts")
    running = site.start()
    running.wait_for_records(1)
    site.configure("feeds: [")
    site.call("pause", "posts")
    until(lambda: site.status()["feeds"]["posts"]["state"] == "paused", "the pause")
    site.call("resend", "out", "--after", "0")
    assert site.call("history").records * 2 == running.wait_for_records(2)
    running.stop()
    assert "plugins.yaml:" in site.call("resume", "posts", status=2).err


def test_why_and_try_use_the_stored_token_and_spend_no_rotating_refresh_token(site: Site, service: Service) -> None:
    numbers = itertools.count(1)

    def tokens() -> Any:
        number = next(numbers)
        return {"access_token": f"access-token-{number}", "refresh_token": f"refresh-token-{number}"}

    service.RequestHandlerClass = FormHandler
    service["/token"] = Reply(tokens)
    service["/posts"] = [{"id": 1}]
    site.configure("""
        feeds:
          posts:
            plugin: http
            with:
              url: $URL/posts
              auth: {oauth2: {tokenURL: $URL/token, clientID: me, refreshToken: refresh-token-0}}
    """)
    site.once()
    assert ask(site, "why", "posts", "1")["verdict"] == "unchanged"
    assert service.headers[-1]["Authorization"] == "Bearer access-token-1"
    site.call("try", "posts")
    assert service.headers[-1]["Authorization"] == "Bearer access-token-1"
    service["/posts"] = Reply("", 401)
    assert "after the feed's next poll" in site.call("try", "posts", status=1).err
    assert "after the feed's next poll" in site.call("why", "posts", "1", status=1).err
    assert service.requests.count("/token") == 1


def test_why_notes_what_its_verdict_leaves_out(site: Site, service: Service) -> None:
    site.configure("""
        feeds:
          posts:
            plugin: http
            firstRun: skip
            with: {url: $URL/posts, cursor: {value: .id}}
          replies: {plugin: http, forEach: {from: posts}, with: {url: $URL/replies}}
          shops: {plugin: http, forEach: [open, closed], with: {url: "$URL/{{ $each }}"}}
    """)

    def notes(feed: str, id: str) -> str:
        return " ".join(ask(site, "why", feed, id)["notes"])

    service["/posts"] = service["/replies"] = service["/open"] = [{"id": 1}]
    assert "firstRun: skip" in notes("posts", "1")
    assert "no values from posts" in notes("replies", "1")
    assert "poll failed" in notes("shops", "2")
    site.call("run", "--once", status=1)
    service["/posts"] = [{"id": 2}]
    assert notes("posts", "2") == ""
    assert "cursor" in notes("posts", "3")


def test_plan_counts_the_stored_values_of_a_parent(site: Site, service: Service) -> None:
    site.configure("""
        feeds:
          repos: {plugin: http, every: 1d, with: {url: $URL/repos}}
          issues: {plugin: http, every: 1h, forEach: {from: repos}, with: {url: "$URL/{{ $each.data.name }}"}}
    """)
    assert "issues has 0" in site.call("plan").out
    assert site.files == ["plugins.yaml"]
    service["/repos"] = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]
    service["/a"] = service["/b"] = []
    site.once()
    assert "issues has 2" in site.call("plan").out
    assert ask(site, "plan")["feeds"]["issues"]["requests"] == 48
