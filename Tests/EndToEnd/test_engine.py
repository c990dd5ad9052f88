"""What the engine does only with real threads and files: slow feeds, and a state that is changed from outside."""

import shutil

from harness import Reply, Site, column, until

FEED = 'feeds: {a: {plugin: http, every: 50ms, with: {url: "$URL/a"}}}'


def test_feeds_with_slow_expressions_delay_no_other(site: Site) -> None:
    """Each slow feed has many minutes of work, and there are more of them than processors."""
    slow = "reduce range(400000) as $n (0; . + $n)"
    keys = [f"filter: '{slow}', with: {{", f"with: {{fields: {{title: '{slow}'}}, "]
    entries = [f's{n}: {{plugin: http, {keys[n % 2]}url: "$URL/slow"}}}}' for n in range(10)]
    site.service["/slow"] = [{"id": n} for n in range(5000)]
    site.service["/a"] = Reply(lambda: [{"id": len(site.service.requests)}])
    site.configure(FEED.replace("feeds: {", "feeds: {" + ", ".join(entries) + ", "))
    running = site.start()
    until(lambda: site.service.requests.count("/slow") == 10, "the slow polls")
    assert set(column(running.wait_for_records(len(running.output.records) + 10), "feed")) == {"a"}


def test_polling_pauses_while_the_state_folder_is_away(site: Site) -> None:
    site.service["/a"] = [{"id": 1}]
    site.configure(FEED)
    running = site.start()
    running.wait_for_records(1)
    (site.folder / ".scheduler").rename(site.folder / "moved")
    running.wait_for_log("polling is paused: the state in")
    site.service["/a"] = [{"id": 1}, {"id": 2}]
    (site.folder / "moved").rename(site.folder / ".scheduler")
    assert column(running.wait_for_records(2), "id") == ["1", "2"]


def test_an_idle_run_notices_that_its_state_is_deleted(site: Site) -> None:
    site.service["/a"] = [{"id": 1}]
    site.configure(FEED.replace("50ms", "1h"))
    running = site.start()
    running.wait_for_records(1)
    shutil.rmtree(site.folder / ".scheduler")
    running.wait_for_log("was deleted or moved during this run")


def test_a_replay_hides_nothing_from_a_live_run(site: Site) -> None:
    site.service["/a"] = [{"id": 1}]
    site.configure(FEED)
    site.once("--record", "tape")
    site.call("reset", "a")
    assert [column(site.once("--replay", "tape"), "id") for _ in range(2)] == [["1"], []]
    site.call("reset", "a")
    assert column(site.once("--replay", "tape"), "id") == ["1"]
    assert column(site.once(), "id") == ["1"]
