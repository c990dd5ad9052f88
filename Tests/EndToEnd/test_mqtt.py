"""The `mqtt` source and sink, against Mosquitto."""

import json
import signal
import socket

from harness import PATIENCE, Site, column, until
from push_servers import PASSWORD, SLOW_FILTER, Broker, configure, kill, saved


def test_a_message_is_acknowledged_only_once_it_is_stored(site: Site) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = f'url: "mqtt://127.0.0.1:{server.getsockname()[1]}", topics: t'
        configure(site, f'a: {{plugin: mqtt, filter: "{SLOW_FILTER}", with: {{{options}}}}}')
        running = site.start()
        server.settimeout(PATIENCE)
        with server.accept()[0] as client:
            client.settimeout(PATIENCE)
            client.recv(1000)
            # CONNACK, and at once a PUBLISH with QoS 1 and the packet id 7, as from a session that was kept.
            client.sendall(b"\x20\x02\x01\x00" + b'\x32\x0d\x00\x01t\x00\x07{"id":1}')
            heard = b""
            while b"\x40\x02\x00\x07" not in heard:
                assert (piece := client.recv(1000))
                heard += piece
            kill(running)
    site.once()
    assert column(saved(site), "id") == ["1"]


def test_the_broker_and_the_state_together_lose_nothing_through_kills(site: Site) -> None:
    broker = Broker(site).start()
    configure(site, f"a: {{plugin: mqtt, with: {{{broker.options}, topics: counts}}}}")
    running = site.start()
    broker.wait_for_subscription("counts")
    kill(running)
    broker.publish("counts", *(json.dumps({"id": number}) for number in range(1500)))
    for count in (200, 700):
        running = site.start()
        saved(site, count)
        kill(running)
    site.start()
    assert column(saved(site, 1500), "id") == [str(number) for number in range(1500)]


def test_equal_messages_differ_by_topic_and_an_edit_unsubscribes(site: Site) -> None:
    broker = Broker(site).start()

    def subscribe(topics: str) -> None:
        configure(site, f"a: {{plugin: mqtt, with: {{{broker.options}, topics: {topics}, fields: {{title: $topic}}}}}}")

    subscribe("[old/+, new]")
    running = site.start()
    broker.wait_for_subscription("new")
    for topic in ("old/a", "old/a", "old/b"):
        broker.publish(topic, "20")
    saved(site, 2)
    running.stop()
    broker.publish("old/c", "20")
    broker.publish("new", "20")
    subscribe("new")
    site.start()
    assert column(saved(site, 3), "title") == ["old/a", "old/b", "new"]
    broker.running.wait_for_log(" old/+\n", 2)


def test_tls_and_the_password_are_checked(site: Site) -> None:
    broker = Broker(site).start()
    secure = f'url: "mqtts://ada:{PASSWORD}@127.0.0.1:{broker.tls_port}", topics: t'
    configure(
        site,
        f"trusting: {{plugin: mqtt, with: {{{secure}, tls: {{ca: cert.pem}}}}}}",
        f"doubting: {{plugin: mqtt, with: {{{secure}}}}}",
        f"stranger: {{plugin: mqtt, with: {{{broker.options}-not, topics: t}}}}",
    )
    running = site.start()
    broker.wait_for_subscription("t")
    broker.publish("t", *(json.dumps({"id": number, "padding": "x" * 300 * number}) for number in range(100)))
    assert set(column(saved(site, 100), "feed")) == {"trusting"}
    until(lambda: len(set(column(saved(site, name="errors"), "feed"))) == 2, "two errors")
    errors = {error["feed"]: error["data"] for error in saved(site, name="errors")}
    assert errors["stranger"]["type"] == "auth" and "certificate verify failed" in errors["doubting"]["message"]
    assert PASSWORD not in running.output.err


def test_fetched_data_cannot_widen_a_subscription(site: Site) -> None:
    broker = Broker(site).start()
    configure(
        site,
        'rooms: {plugin: values, with: {items: [{id: hall}, {id: "+"}]}}',
        f'a: {{plugin: mqtt, forEach: {{from: rooms}}, with: {{{broker.options}, topics: "{{{{ $each.id }}}}/+"}}}}',
    )
    site.start()
    broker.wait_for_subscription("hall/+")
    assert "may not add + or #" in saved(site, 1, "errors")[0]["data"]["message"]
    assert " +/+" not in broker.running.output.err


def test_the_sink_publishes_in_order_and_waits_for_a_broker_that_is_away(site: Site) -> None:
    broker = Broker(site)
    rooms = [{"id": 0, "room": ""}, {"id": 1, "room": "a/+#\n"}, *({"id": n, "room": "hall"} for n in range(2, 300))]
    site.service["/a"] = rooms
    site.configure(f"""
        feeds: {{a: {{plugin: http, with: {{url: "$URL/a"}}}}}}
        sinks:
          it: {{type: mqtt, {broker.options}, topic: "{{{{ .data.room }}}}", payload: {{n: "{{{{ .data.id }}}}"}}}}
          errors: {{type: file, path: errors.ndjson, from: errors}}
    """)
    assert "Connection refused" in site.call("run", "--once", status=1).err
    subscriber = broker.start().subscribe()
    site.once()
    until(lambda: subscriber.output.out.count("\n") >= 299, "the messages")
    assert subscriber.output.out.splitlines() == ['a____ {"n":1}', *(f'hall {{"n":{n}}}' for n in range(2, 300))]
    assert [error["parent"] for error in saved(site, 1, "errors")] == ["0"]


def test_a_broker_that_hangs_does_not_keep_the_program_from_stopping(site: Site) -> None:
    broker = Broker(site).start()
    broker.running.process.send_signal(signal.SIGSTOP)
    site.configure(f"""
        feeds: {{a: {{plugin: timer}}, b: {{plugin: mqtt, with: {{{broker.options}, topics: t}}}}}}
        sinks: {{it: {{type: mqtt, {broker.options}}}, out: {{type: file, path: out.ndjson}}}}
    """)
    running = site.start()
    saved(site, 1)
    running.stop()
    broker.running.process.send_signal(signal.SIGCONT)
    subscriber = broker.subscribe()
    site.once()
    assert until(lambda: subscriber.output.out, "the record").startswith('scheduler/a {"seq":1,')


def test_check_finds_a_wildcard_in_a_topic_to_publish_to(site: Site) -> None:
    site.configure("""
        feeds: {a: {plugin: timer}}
        sinks: {it: {type: mqtt, url: "mqtt://127.0.0.1", topic: "a/{{ .id }}/#"}}
    """)
    assert "plugins.yaml:2:" in (said := site.call("check", status=2).err) and "+ or #" in said
