"""The option `rules`."""

import pytest
from harness import Reply, Site, column
from scripted import Scripted, failure, feed, in_turn, items, redirect, scripted_service  # noqa: F401

REMOVALS = "emit: [added, removed]"


def test_a_rule_comes_before_the_usual_retry_and_names_the_type(site: Site, service: Scripted) -> None:
    service["/a"] = Reply({"message": "No credit is left"}, 503)
    feed(
        site,
        """rules: [{when: .no.such, then: skip},
        {status: 5XX, when: '.message | test("credit")', then: fail, type: quota}]""",
    )
    error = failure(site)
    assert (error["type"], error["status"], len(service.requests)) == ("quota", 503, 1)
    assert "No credit is left" in error["message"]


def test_an_unchanged_body_does_not_hide_a_failure(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(items(1), Reply(items(1), headers={"X-Stale": "yes"}))
    feed(site, """rules: [{when: '$headers["x-stale"]', then: fail}]""")
    site.once()
    assert failure(site)["type"] == "http"


def test_a_condition_alone_sees_neither_a_redirect_nor_a_304(site: Site, service: Scripted) -> None:
    service["/a"] = redirect("/b")
    service["/b"] = in_turn(Reply({"ok": True, "list": items(1)}, headers={"ETag": '"1"'}), Reply("", 304))
    feed(site, "items: .list, rules: [{when: .ok != true, then: fail}]")
    assert (column(site.once(), "id"), site.once()) == (["1"], [])
    feed(site, "items: .list, rules: [{status: 302, then: fail, type: auth}]")
    assert failure(site)["type"] == "auth"


def test_a_condition_reads_the_body_in_the_format_of_the_feed(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(
        Reply({"code": "busy"}, 409),
        Reply("id;state\n0;pending\n", content_type="text/plain"),
        Reply("id;state\n1;done\n"),
    )
    feed(
        site,
        """format: csv, rules: [{when: .code == "busy", then: retry},
        {when: '.[0].state == "pending"', then: retry}]""",
    )
    assert column(site.once(), "id") == ["1"]


def test_the_wait_comes_from_the_reply_and_the_last_try_is_a_failure(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(Reply({"ms": 300}, 202), Reply({"ms": "soon"}, 202))
    feed(site, 'rules: [{status: 202, then: retry, wait: "{{ .ms }}ms"}]')
    assert failure(site)["status"] == 202
    first, second, _ = service.requests
    assert second.time - first.time >= 0.3


def test_empty_ends_the_list_and_accept_reads_the_body(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(Reply(items(1), 409), Reply("<h1>Gone</h1>", 410, "text/html"), items(1))
    feed(site, "rules: [{status: 409, then: accept}, {status: 4xx, then: empty}]", REMOVALS)
    assert [column(site.once(), "change") for _ in range(3)] == [["added"], ["removed"], ["added"]]


def test_a_skipped_page_keeps_the_cursor_and_the_earlier_pages(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(items(5), Reply({}, 409), Reply({}, 409), items(5), items(4), [])
    feed(
        site,
        """query: {since: "{{ $cursor }}", after: "{{ $lastSuccess }}"}, cursor: {value: .id, initial: 0},
        paginate: {page: 1, param: p}, rules: [{status: 409, then: skip}]""",
    )
    assert [column(site.once(), "id") for _ in range(3)] == [["5"], [], ["4"]]
    assert {(r.query["since"], r.query.get("after")) for r in service.requests} == {("0", None)}


def test_a_token_is_renewed_before_a_rule_sees_the_401(site: Site, service: Scripted) -> None:
    service["/token"] = in_turn({"access_token": "old"}, {"access_token": "new"})
    service["/a"] = lambda r: items(1) if r.headers["Authorization"] == "Bearer new" else Reply({}, 401)
    feed(site, 'auth: {oauth2: {tokenURL: "$URL/token", clientID: me}}, rules: [{status: 4xx, then: skip}]')
    assert column(site.once(), "id") == ["1"]


def test_rss_rules_read_the_feed_as_xml(site: Site, service: Scripted) -> None:
    service["/a"] = Reply("<error><code>7</code></error>", content_type="text/xml")
    feed(site, """rules: [{when: '.error.code == "7"', then: fail, type: quota}]""", plugin="rss")
    assert failure(site)["type"] == "quota"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{status: 99, then: skip}", "'99' is not a status"),
        ("{then: skip}", "a rule needs status, when or both"),
        ("{status: 404, then: skip, wait: 1s}", "it goes with then: retry"),
        ("{status: 404, then: skip, type: auth}", "it goes with then: fail"),
        ("{when: $nothing, then: skip}", "$nothing is not defined"),
    ],
)
def test_check_names_the_line_of_a_wrong_rule(site: Site, rule: str, message: str) -> None:
    site.configure(
        f"""
        feeds:
          a:
            plugin: http
            with:
              url: $URL/a?since={{{{ $cursor }}}}
              rules:
                - {{status: 410, then: empty}}
                - {rule}
        """
    )
    printed = site.call("check", status=2).err
    assert "plugins.yaml:8:" in printed and message in printed
