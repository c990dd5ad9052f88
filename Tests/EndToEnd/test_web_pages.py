"""The `html` plugin, `try` on a page, and the recipes for web pages."""

import json
import re

import pytest
import yaml
from harness import ROOT, Reply, Service, Site, column
from manual import blocks


def page(html: str, status: int = 200) -> Reply:
    return Reply(html, status, "text/html")


def cards(*numbers: int, price: str = "5.50") -> str:
    return "".join(
        f'<li class="product n{n}"><h2><a href="/tea/{n}">Tea number {n}</a></h2><p class=price>€ {price}'
        for n in numbers
    )


def recipe(site: Site, heading: str) -> None:
    [text] = [b.text for b in blocks(ROOT / "docs/recipes/web-pages.md") if b.heading.startswith(heading)]
    site.configure(re.sub(r"https://[\w.-]+", "$URL", text))
    site.write(".env", "CHAT_URL=$URL/chat")
    site.service["/chat"] = {}


def test_the_recipe_for_a_page_posts_only_the_lines_that_changed(site: Site, service: Service) -> None:
    recipe(site, "The lines")
    for visit, sunday in enumerate(["closed", "closed", "10 to 2"]):
        service["/hours"] = page(f"<title>Hours</title><p>Monday: 9 to 5<p>Sunday: {sunday}<footer>Visit {visit}")
        site.once()
    assert service.posted == [{"text": f"Hours has changed: {service.url}/hours\n-Sunday: closed\n+Sunday: 10 to 2"}]


def test_the_recipe_for_prices_posts_only_a_fall(site: Site, service: Service) -> None:
    recipe(site, "A price")
    for first, second in [("5.50", "10"), ("6", "9.90")]:
        service["/tea"] = page(f"<ul>{cards(1, price=first)}</ul><a rel=next href=?p=2>More</a>")
        service["/tea?p=2"] = page(f"<ul>{cards(2, price=second)}</ul><a rel=next href=#>More</a>")
        site.once()
    assert service.posted == [{"text": f"Tea number 2 is now € 9.90, down from € 10: {service.url}/tea/2"}]


def test_the_recipe_for_json_ld_reads_the_product(site: Site, service: Service) -> None:
    recipe(site, "The data")
    things = [{"@type": "WebSite"}, {"@type": "Product", "sku": "K1", "name": "Kettle", "offers": {"price": 30}}]
    service["/kettle"] = page("".join(f'<script type="application/ld+json">{json.dumps(t)}</script>' for t in things))
    assert [(r["id"], r["title"], r["data"]) for r in site.once()] == [("K1", "Kettle", {"price": 30})]


def test_a_redesign_or_a_hostile_page_removes_nothing(site: Site, service: Service) -> None:
    site.configure("""
        feeds:
          a: {plugin: html, emit: [added, removed], with: {url: $URL/a, items: .product, fields: {url: a @href}}}
    """)
    service["/a"] = page(cards(1, 2))
    assert len(site.once()) == 2
    for html, words in [("<h1>We have moved", "matches nothing"), ("<div>" * 100_000, "more than 256 deep")]:
        service["/a"] = page(html)
        output = site.call("run", "--once", status=1)
        assert output.out == "" and words in output.err
    service["/a"] = page(cards(2))
    assert [(r["change"], r["id"]) for r in site.once()] == [("removed", service.url + "/tea/1")]


def test_rules_read_the_source_of_a_page(site: Site, service: Service) -> None:
    service["/a"] = page("<h1>Back soon</h1>")
    site.configure("""
        feeds: {a: {plugin: html, with: {url: $URL/a, rules: [{when: 'css("h1") == "Back soon"', then: skip}]}}}
    """)
    assert site.once() == []


@pytest.mark.parametrize("url", ["https://example.com/", "https://example.com/{{ $cursor }}"])
def test_check_names_the_line_of_a_wrong_selector(site: Site, url: str) -> None:
    site.configure(f"""
        feeds:
          a:
            plugin: html
            with:
              url: {url}
              fields:
                data:
                  name: h2
                  price: "td[title"
    """)
    assert re.search(r"plugins.yaml:9:.*fields.data.price.*expected ']'", site.call("check", status=2).err)


def test_try_finds_the_list_among_menus_and_columns(site: Site, service: Service) -> None:
    menu = "".join(f"<li><a href=/{n}>Topic {n}</a>" for n in range(20))
    columns = "".join(f"<div class=column><p>{f'Words of column {n}. ' * 20}</div>" for n in range(3))
    service["/a"] = page(
        f"<title>Tea</title><ul>{menu}</ul>{columns}<ol>{cards(*range(6))}</ol><a rel=next href=/b>»</a>"
    )
    service["/b"] = page(f"<ol>{cards(6)}</ol>")
    site.configure(site.call("try", service.url + "/a").out)
    assert column(site.once(), "title") == [f"Tea number {n}" for n in range(7)]


def test_try_takes_a_page_of_prose_for_one_item(site: Site, service: Service) -> None:
    service["/a"] = page("<title>Terms</title>" + "".join(f"<h2>Part {n}</h2><p>Some words, {n}." for n in range(9)))
    site.configure(site.call("try", service.url + "/a").out)
    assert column(site.once(), "title") == ["Terms"]


def test_try_sends_headers_and_proposes_them_without_their_secrets(site: Site, service: Service) -> None:
    service["/a"] = page("<p>Hello")
    output = site.call("try", "-H", "Authorization: Bearer hush-hush", "-H", "X-Mode: ${a} {{ b }}", service.url + "/a")
    assert "hush" not in output.out + output.err
    assert yaml.safe_load(output.out)["feeds"]["feed"]["with"]["headers"]["Authorization"] == "${AUTHORIZATION}"
    site.configure(output.out)
    site.environment["AUTHORIZATION"] = "Bearer hush-hush"
    site.once()
    assert [(h["Authorization"], h["X-Mode"]) for h in service.headers] == [("Bearer hush-hush", "${a} {{ b }}")] * 2
    assert "'Name: value'" in site.call("try", "-H", "hush-hush", service.url + "/a", status=2).err


def test_try_says_which_selector_matches_nothing(site: Site, service: Service) -> None:
    service["/a"] = page(cards(1))
    site.configure("feeds: {a: {plugin: html, with: {url: $URL/a, items: li, fields: {title: h3, publishedAt: p}}}}")
    notes = site.call("try", "a").err
    assert "title is null: `h3` matches nothing in any item" in notes
    assert 'publishedAt is null: `p` gives "€ 5.50", which is not a date' in notes
