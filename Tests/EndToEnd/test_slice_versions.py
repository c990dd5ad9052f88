"""An item that stands in several slices of one poll."""

from harness import Site
from scripted import Scripted, feed, scripted_service  # noqa: F401


def test_a_later_slice_gives_the_newer_version_of_an_item(site: Site, service: Scripted) -> None:
    titles = {"01": ["open", "a duplicate"], "02": ["open"], "03": ["closed"]}
    service["/a"] = lambda request: [{"id": 1, "title": title} for title in titles[request.query["day"]]]
    feed(site, 'query: {day: "{{ $slice.from[8:10] }}"}, slices: {from: 2026-03-01, to: 2026-03-04, step: 1d}')
    assert [(record["change"], record["title"]) for record in site.once()] == [("added", "open"), ("changed", "closed")]
