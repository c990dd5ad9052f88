"""The web sink over HTTP: events, requests, metrics and who may use it."""

import itertools
import json
import resource
import subprocess

from harness import Site, until
from web_site import AT_START, JSON, TOKEN, Web


def test_events_resume_after_the_last_id(web: Web) -> None:
    web.start()
    assert web.events("/events?after=0", 2, {"Last-Event-ID": "7"}) == [8, 9]
    assert web.events("/events?after=0&filter=.seq%3E4", 1) == [5]


def test_a_client_that_has_had_no_record_yet_gets_an_id_to_resume_from(web: Web) -> None:
    web.start()
    assert web.events("/events", 1) == [AT_START]
    assert web.events("/events?last=5&filter=false", 1) == [AT_START]


def test_a_client_that_is_ahead_of_the_journal_is_told_and_starts_again(web: Web) -> None:
    web.start()
    lines = (line.decode().strip() for line in web.ask("/events", {"Last-Event-ID": "100"}))
    kind, place, notice, first = itertools.islice((line for line in lines if line and line[0] != ":"), 4)
    assert (kind, place, first) == ("event: reset", "id: 0", "id: 1")
    assert json.loads(notice.removeprefix("data: "))["head"] == AT_START


def test_event_clients_never_take_the_last_connections_and_free_theirs_when_they_leave(web: Web) -> None:
    web.start()
    replies = [web.ask("/events") for _ in range(500)]
    assert [reply.status for reply in replies] == [200] * 256 + [503] * 244
    assert "256 clients" in json.load(replies[-1])["error"]
    assert web.ask("/healthz").status == 200
    assert web.status()["sinks"]["page"]["clients"] == 256
    for opened in [*replies, *web.connections]:
        opened.close()
    until(lambda: web.status()["sinks"]["page"]["clients"] == 0, "the connections to be freed")
    assert web.ask("/events").status == 200


def test_connections_that_send_nothing_give_way_to_others(web: Web) -> None:
    web.start()
    events = web.ask("/events?from=weather")
    for _ in range(12):
        for _ in range(50):
            web.connect(b"GET /status HT")
        assert web.ask("/healthz").status == 200
    web.ask("/set", JSON, '{"input": "city", "value": "Oslo"}')
    assert b"Oslo" in next(line for line in events if line.startswith(b"data:"))


def test_a_full_disk_is_no_bad_request(web: Web) -> None:
    web.start()
    resource.prlimit(web.program.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    # The first is in memory when the write fails, and the others find the state already failing.
    for path, body in [("/set", '{"input": "city", "value": "Oslo"}')] * 2 + [("/fetch", '{"feed": "prices"}')]:
        reply = web.ask(path, JSON, body)
        assert (reply.status, "state" in json.load(reply)["error"]) == (503, True)
    assert web.ask("/set", JSON, '{"input": "town", "value": 1}').status == 400


def test_set_and_fetch_ignore_unknown_keys(web: Web) -> None:
    web.start()
    assert json.load(web.ask("/set", JSON, '{"input": "city", "value": "Oslo", "by": "me"}')) == {"op": "ok"}
    assert json.load(web.ask("/fetch", JSON, '{"feed": "prices", "each": null, "op": 1}')) == {"op": "ok"}
    assert web.status()["inputs"] == {"city": "Oslo"}


def test_a_stop_does_not_wait_for_clients(web: Web) -> None:
    web.start()
    assert web.ask("/events").status == 200
    assert web.program.stop() == 0


def test_promtool_accepts_the_metrics(web: Web) -> None:
    web.start()
    metrics = web.ask("/metrics").read()
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
    assert b'scheduler_feed_up{feed="prices"} 0\n' in metrics
    assert b'scheduler_feed_records_total{feed="headlines"} 4\n' in metrics


def test_wrong_requests_are_refused(web: Web) -> None:
    web.start()
    city = '{"input": "city", "value": "Oslo"}'
    cases: list[tuple[int, str, dict[str, str], str | None]] = [
        (403, "/status", {"Host": "rebound.example"}, None),
        (403, "/status", {"Host": "127.0.0.1.rebound.example"}, None),
        (403, "/events", {"Sec-Fetch-Site": "same-site"}, None),
        (403, "/set", {**JSON, "Origin": web.site.service.url}, city),
        (403, "/set", {**JSON, "Origin": "null"}, city),
        (415, "/set", {"Content-Type": "text/plain"}, city),
        (403, "/pause", {**JSON, "Origin": web.site.service.url}, '{"feed": "prices"}'),
        (415, "/pause", {"Content-Type": "text/plain"}, '{"feed": "prices"}'),
        (403, "/resend", {**JSON, "Sec-Fetch-Site": "cross-site"}, '{"sink": "archive", "after": 0}'),
        (405, "/resume?feed=prices", {}, None),
        (400, "/history?from=headlines", {}, None),
        (413, "/set", JSON, " " * (2 << 20) + city),
        (400, "/set", JSON, '{"input": "town", "value": 1}'),
        (400, "/fetch", JSON, "{"),
        (400, "/events?after=x", {}, None),
        (400, "/events?from=headlines", {}, None),
        (405, "/set", {}, None),
        (404, "/../plugins.yaml", {}, None),
        (200, "/healthz", {"Host": "localhost:1"}, None),
    ]
    assert [web.ask(*case[1:]).status for case in cases] == [case[0] for case in cases]
    assert web.status()["inputs"] == {"city": "Madrid"}


def test_a_token_guards_all_but_healthz(web: Web) -> None:
    web.start(TOKEN)
    paths = ["/", "/events", "/status", "/history", "/graph", "/metrics", "/healthz"]
    for token, statuses in [("", [401] * 6 + [200]), (TOKEN[:-1], [401] * 6 + [200]), (TOKEN, [200] * 7)]:
        headers = {"Authorization": f"Bearer {token}", "Host": "any.example"}
        assert [web.ask(path, headers).status for path in paths] == statuses
    assert web.ask("/fetch", JSON, '{"feed": "prices"}').status == 401


def test_check_finds_a_field_for_an_unknown_input(site: Site) -> None:
    site.configure("""
        inputs: {city: Oslo}
        streams: {places: {from: city}}
        sinks:
          page:
            type: web
            inputs:
              cty: {label: City}
    """)
    assert "plugins.yaml:7:7: no input is named 'cty'; did you mean 'city'?" in site.call("check", status=2).err
