"""`try URL` proposes a configuration that runs; `try NAME` explains a poll and touches nothing."""

from typing import Any

import pytest
from harness import Record, Reply, Service, Site, column

FEED = Reply(
    '<rss version="2.0"><channel><title>Blog</title><item><guid>p1</guid><title>Post 1</title></item></channel></rss>',
    content_type="application/rss+xml",
)


def posts(*numbers: int) -> list[Record]:
    return [
        {"uuid": f"p{n}", "headline": f"Post {n}", "permalink": f"/{n}", "created_at": "2026-03-01 08:00:00"}
        for n in numbers
    ]


PAGINGS: dict[str, dict[str, Any]] = {
    "link header": {
        "/a": Reply(posts(1, 2), headers={"Link": '</a?p=2>; rel="next"'}),
        "/a?p=2": posts(3),
    },
    "next URL": {
        "/a": {"results": posts(1, 2), "links": {"next": "/a?p=2"}},
        "/a?p=2": {"results": posts(3), "links": {"next": None}},
    },
    "token": {
        "/a": {"items": posts(1, 2), "nextPageToken": "t2"},
        "/a?pageToken=t2": {"items": posts(3)},
    },
    "page number": {
        "/a": {"page": 1, "total_pages": 2, "data": posts(1, 2)},
        "/a?page=1": {"data": posts(1, 2)},
        "/a?page=2": {"data": posts(3)},
        "/a?page=3": {"data": []},
    },
    "offset": {
        "/a": {"skip": 0, "posts": posts(1, 2)},
        "/a?skip=0": {"posts": posts(1, 2)},
        "/a?skip=2": {"posts": posts(3)},
        "/a?skip=3": {"posts": []},
    },
}


def run_proposal(site: Site, path: str = "/a") -> list[Record]:
    site.configure(site.call("try", site.service.url + path).out)
    return site.once()


def test_a_proposal_finds_the_items_and_their_fields(site: Site, service: Service) -> None:
    service["/a"] = {"meta": {"flags": ["x"]}, "result": {"blog posts": posts(1, 2)}}
    first = run_proposal(site)[0]
    fields = [first[key] for key in ("id", "title", "url", "publishedAt")]
    assert fields == ["p1", "Post 1", service.url + "/1", "2026-03-01T08:00:00Z"]


@pytest.mark.parametrize("paging", PAGINGS)
def test_a_proposal_reads_every_page(site: Site, service: Service, paging: str) -> None:
    for path, reply in PAGINGS[paging].items():
        service[path] = reply
    assert column(run_proposal(site), "id") == ["p1", "p2", "p3"]


def test_a_feed_is_proposed_as_rss(site: Site, service: Service) -> None:
    service["/a"] = FEED
    assert [(r["plugin"], r["title"]) for r in run_proposal(site)] == [("rss", "Post 1")]


def test_a_page_leads_to_the_feed_that_it_links(site: Site, service: Service) -> None:
    page = '<!doctype html><html><head><link rel="alternate" type="application/rss+xml" href="feed.xml"></head></html>'
    service["/blog/"], service["/blog/feed.xml"] = Reply(page, content_type="text/html"), FEED
    assert column(run_proposal(site, "/blog/"), "title") == ["Post 1"]


def test_the_rows_of_a_table_are_items(site: Site, service: Service) -> None:
    service["/a"] = Reply("Code;Display Name\r\nA1;Anvil\r\nB2;Bellows\r\n", content_type="text/csv")
    assert [(r["id"], r["title"]) for r in run_proposal(site)] == [("A1", "Anvil"), ("B2", "Bellows")]


def test_a_reply_without_a_list_is_one_item_that_changes(site: Site, service: Service) -> None:
    service["/a"] = {"price": 1}
    assert column(run_proposal(site), "change") == ["added"]
    service["/a"] = {"price": 2}
    assert column(site.once(), "change") == ["changed"]


def test_a_key_in_the_url_becomes_a_variable(site: Site, service: Service) -> None:
    service["/a?api_key=hush"] = posts(1)
    proposal = site.call("try", service.url + "/a?api_key=hush")
    assert "hush" not in proposal.out + proposal.err
    site.configure(proposal.out)
    site.write(".env", "API_KEY=hush")
    assert column(site.once(), "id") == ["p1"]


def test_fetched_keys_never_become_variables_or_templates(site: Site, service: Service) -> None:
    service["/a"] = {"${UNSET} {{ 1 }}: #": posts(1, 2)}
    assert column(run_proposal(site), "id") == ["p1", "p2"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply({"message": "come back later"}, 503), "come back later"),
        (Reply("<!doctype html><html></html>", content_type="text/html"), "a web page that links to no feed"),
        (Reply('{"cut": '), "the reply cannot be read"),
    ],
)
def test_a_useless_reply_gets_its_reason_and_no_proposal(site: Site, reply: Reply, words: str) -> None:
    site.service["/a"] = reply
    output = site.call("try", site.service.url + "/a", status=1)
    assert output.out == ""
    assert words in output.err.splitlines()[-1]


def test_trying_a_feed_shows_the_request_and_why_a_field_is_null(site: Site, service: Service) -> None:
    service["/a"] = posts(1, 2)
    site.configure('feeds: {a: {plugin: http, with: {url: "$URL/a", fields: {id: .uuid, title: .heading}}}}')
    output = site.call("try", "a")
    assert column(output.records, "id") == ["p1", "p2"]
    assert f"GET {service.url}/a → 200, application/json" in output.err
    assert "title is null: `.heading` gives null for every item; try `title: .headline` under fields" in output.err


def test_trying_a_stream_polls_only_what_it_reads_and_touches_no_state_or_sink(site: Site, service: Service) -> None:
    service["/a"] = [{"id": 1}, {"id": 2}]
    site.configure("""
        feeds:
          a: {plugin: http, firstRun: skip, with: {url: "$URL/a"}}
          b: {plugin: http, with: {url: "$URL/b"}}
        streams:
          even: {from: a, steps: [{filter: .data.id % 2 == 0}]}
        sinks:
          out: {type: file, path: out.ndjson}
    """)
    assert [column(site.call("try", "even").records, "id") for _ in range(2)] == [["2"], ["2"]]
    assert (service.requests, site.files) == (["/a", "/a"], ["plugins.yaml"])


def test_trying_a_failing_feed_gives_the_services_words(site: Site) -> None:
    site.configure('feeds: {a: {plugin: http, with: {url: "$URL/gone"}}}')
    assert "no such page" in site.call("try", "a", status=1).err


ROWS = [[7, "Kettle", 3], [8, "Teapot", 3]]
NAMES = ["id", "name", "left"]
TABLES = {
    "names beside the rows": {"columns": NAMES, "rows": ROWS},
    "described columns": {
        "meta": {"cols": [{"name": name, "type": "any", "unit": None, "note": ""} for name in NAMES]},
        "data": {"values": ROWS},
    },
    "a header row": [NAMES, *ROWS],
}


@pytest.mark.parametrize("table", TABLES)
def test_a_proposal_names_the_cells_of_rows_that_are_lists(site: Site, service: Service, table: str) -> None:
    service["/a"] = TABLES[table]
    records = run_proposal(site)
    assert [(r["id"], r["title"], r["data"]["left"]) for r in records] == [("7", "Kettle", 3), ("8", "Teapot", 3)]


def test_a_proposal_numbers_the_columns_of_rows_without_names(site: Site, service: Service) -> None:
    service["/a"] = {"prices": ROWS}
    assert run_proposal(site)[1]["data"] == {"column1": 8, "column2": "Teapot", "column3": 3}


def test_a_proposal_knows_a_page_of_a_sitemap_by_its_address(site: Site, service: Service) -> None:
    pages = "".join(f"<url><loc>https://example.com/{name}</loc><lastmod>2026-01-05</lastmod></url>" for name in "ab")
    service["/a"] = Reply(f"<urlset>{pages}</urlset>", content_type="application/xml")
    first = run_proposal(site)[0]
    assert (first["id"], first["publishedAt"]) == ("https://example.com/a", "2026-01-05T00:00:00Z")


def test_a_proposal_knows_a_series_by_its_labels_in_any_order(site: Site, service: Service) -> None:
    labels = [{"job": "web", "host": "a"}, {"host": "a", "job": "db"}]
    service["/a"] = {"data": {"result": [{"metric": metric, "value": [1, "0.5"]} for metric in labels]}}
    assert column(run_proposal(site), "id") == ["host=a,job=web", "host=a,job=db"]


def test_a_proposal_takes_tags_from_mappings(site: Site, service: Service) -> None:
    service["/a"] = [{"id": 1}, {"id": 2, "categories": [{"term": "tea"}, {"term": "pots"}]}]
    assert column(run_proposal(site), "tags") == [[], ["tea", "pots"]]


def test_a_skipped_feed_is_not_taken_for_one_whose_name_holds_its_own(site: Site) -> None:
    site.configure("""
        feeds:
          worldnews: {plugin: http, optional: true, with: {url: "$URL/${WORLD}"}}
          news: {plugin: http, optional: true, with: {url: "$URL/${LOCAL}"}}
    """)
    assert "'news' is skipped: LOCAL is not set" in site.call("try", "news", status=2).err
