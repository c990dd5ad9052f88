"""Joins by key in the real program."""

from harness import ROOT, Service, Site, column
from manual import blocks
from test_streams import saved


def test_the_recipe_gives_each_order_its_customer_as_last_seen(site: Site, service: Service) -> None:
    [recipe] = blocks(ROOT / "docs/recipes/joins.md")
    site.configure(recipe.text.replace("https://shop.example.com", "$URL").replace("shipments.ndjson", "out.ndjson"))
    orders = [{"id": 1, "customer": 20, "total": 5}, {"id": 2, "customer": 10, "total": 7}]
    ada = {"id": 10, "name": "Ada", "address": "1 Hill Road"}
    service["/orders"], service["/customers"] = orders, [ada]
    site.once()
    assert column(saved(site), "title") == ["Order 2 for Ada"]
    service["/customers"] = [ada | {"address": "2 Vale Road"}, {"id": 20, "name": "Ben", "address": "3 Mill Lane"}]
    site.once()
    service["/orders"] = [*orders, {"id": 3, "customer": "10", "total": 9}]
    site.once()
    assert [(record["title"], record["data"]) for record in saved(site)[1:]] == [
        ("Order 1 for Ben", {"total": 5, "address": "3 Mill Lane"}),
        ("Order 3 for Ada", {"total": 9, "address": "2 Vale Road"}),
    ]


def test_a_renamed_feed_keeps_its_side_and_a_renamed_stream_gets_no_input_again(site: Site, service: Service) -> None:
    def configure(rates: str, echo: str, was: tuple[str, str] = ("", "")) -> None:
        site.configure(f"""
            inputs: {{q: 1}}
            feeds:
              sales: {{plugin: http, with: {{url: "$URL/sales"}}}}
              {rates}: {{plugin: http, with: {{url: "$URL/rates"}}, {was[0]}}}
            streams:
              priced: {{withLatestFrom: [sales, {rates}], by: .data.currency}}
              {echo}: {{from: q, {was[1]}}}
        """)

    service["/sales"], service["/rates"] = [], [{"id": "r", "currency": "EUR"}]
    configure("old", "before")
    assert column(site.once(), "stream") == ["before"]
    service["/sales"] = [{"id": "s", "currency": "EUR"}]
    configure("rates", "after", ("was: old", "was: before"))
    assert [(record["stream"], record["data"]["rates"]["id"]) for record in site.once()] == [("priced", "r")]
