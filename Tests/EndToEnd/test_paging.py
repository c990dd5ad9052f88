"""The ends of paging, lists in a query, and slices of time."""

from datetime import datetime, timedelta

import pytest
from harness import Reply, Site, column
from scripted import Request, Scripted, failure, feed, in_turn, items, scripted_service  # noqa: F401

BOUNDS = 'query: {from: "{{ $slice.from }}", to: "{{ $slice.to }}"}'


def day(request: Request) -> str:
    return request.query["from"][8:10]


@pytest.mark.parametrize("paginate", ["size: 2", "until: .more | not", "page: 1, param: p, size: 2"])
def test_the_last_page_is_known_without_asking_for_another(site: Site, service: Scripted, paginate: str) -> None:
    link = {"Link": "</a?p=2>; rel=next"}
    service["/a"] = in_turn(
        Reply({"list": items(1, 2), "more": True}, headers=link), Reply({"list": items(3)}, headers=link)
    )
    feed(site, f"items: .list, paginate: {{{paginate}}}")
    assert (column(site.once(), "id"), len(service.requests)) == (["1", "2", "3"], 2)


def test_a_list_repeats_its_name_in_a_query_and_in_a_form(site: Site, service: Scripted) -> None:
    service["/a"] = items(1)
    feed(site, """query: {t: [a, b c, "{{ null }}"], none: []}, form: {id: "{{ [1, 2] }}"}""")
    site.once()
    assert [(r.target, r.body) for r in service.requests] == [("/a?t=a&t=b%20c", b"id=1&id=2")]


def test_a_slice_that_stops_at_max_pages_goes_on_in_the_next_poll(site: Site, service: Scripted) -> None:
    service["/a"] = lambda r: items(*(f"{day(r)}/{n}" for n in range(3 if day(r) == "01" else 1)))[
        int(r.query["skip"]) :
    ][:1]
    feed(
        site,
        BOUNDS
        + ", slices: {from: 2020-01-01, to: 2020-01-03, step: 1d}, paginate: {offset: 0, param: skip}, maxPages: 2",
    )
    assert [column(site.once(), "id") for _ in range(3)] == [["01/0", "01/1"], ["01/2", "02/0"], []]
    assert [day(r) + r.query["skip"] for r in service.requests] == ["010", "011", "012", "013", "020", "021"]


def test_the_rest_of_a_slice_keeps_its_end_although_time_goes_on(site: Site, service: Scripted) -> None:
    service["/a"] = lambda r: items(1, 2)[int(r.query["p"]) :][:1]
    options = BOUNDS + ", paginate: {page: 0, param: p}, maxPages: 1, slices: {from: 2020-01-01, step: 1w, to: %s}"
    for end in ("2020-01-02", "2020-01-03"):
        feed(site, options % end)
        site.once()
    assert [(r.query["to"], r.query["p"]) for r in service.requests] == [("2020-01-02T00:00:00Z", p) for p in "01"]


def test_a_failed_poll_resumes_without_overlap_and_a_complete_one_with_it(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(items(1), Reply({}, 400), items(2), items(2))
    options = BOUNDS + ", slices: {from: %s, to: 2020-01-03, step: 1d, overlap: 1h}"
    feed(site, options % "1577836800")
    assert failure(site)["status"] == 400
    feed(site, options % "2019-01-01")
    assert (column(site.once(), "id"), site.once()) == (["2"], [])
    assert [r.query["from"][8:13] for r in service.requests] == ["01T00", "02T00", "02T00", "02T23"]


def test_an_empty_slice_is_passed_and_a_skipped_one_is_asked_for_again(site: Site, service: Scripted) -> None:
    service["/a"] = in_turn(Reply({}, 404), Reply({}, 409), {"total": 3})
    feed(
        site,
        BOUNDS
        + """, slices: {from: 2020-01-01, to: 2020-01-03, step: 1d}, fields: {id: $slice.from},
        rules: [{status: 404, then: empty}, {status: 409, then: skip}]""",
    )
    assert (site.once(), column(site.once(), "id")) == ([], ["2020-01-02T00:00:00Z"])
    assert [day(r) for r in service.requests] == ["01", "02", "02"]


def test_slices_that_start_now_are_not_put_off_for_ever(site: Site, service: Scripted) -> None:
    service["/a"] = items(1)
    feed(site, BOUNDS + ', slices: {from: "{{ now }}", step: 1h}', "every: 200ms")
    site.start().wait_for_records(1)
    start, end = (datetime.fromisoformat(service.requests[0].query[name]) for name in ("from", "to"))
    assert timedelta(0) < end - start < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("slices: {from: 2020-01-01, step: 1d}", "every slice would be the same request"),
        (BOUNDS, "$slice needs the option slices"),
        (BOUNDS + ", slices: {from: 2020-01-02, to: 2020-01-01, step: 1d}", "it is before from"),
        (BOUNDS + ", slices: {from: 2020-01-01, step: 1d}, cursor: {value: .id}", "give cursor or slices"),
        ("paginate: {size: 2, param: p}", "it goes with token, page or offset"),
    ],
)
def test_check_refuses_paging_that_cannot_work(site: Site, options: str, message: str) -> None:
    feed(site, options)
    assert message in site.call("check", status=2).err
