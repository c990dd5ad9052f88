"""Passwords, keys and sessions go only where the configuration sends them."""

from collections.abc import Iterator

import pytest
from harness import Reply, Site, column
from keys import P256, pem
from scripted import Scripted, failure, feed, items, redirect, scripted_service  # noqa: F401

TOKEN = {"token": "the-session", "access_token": "the-session"}


@pytest.fixture
def other(service: Scripted) -> Iterator[Scripted]:
    """A second service on the same host."""
    with Scripted() as other:
        other["/in"] = service["/in"] = TOKEN
        other["/a"] = items(2)
        yield other
        other.shutdown()


SIGN_INS = [
    "{login: {url: 'WHERE/in', form: {password: p}}}",
    "{login: {url: '$URL/in', page: {url: 'WHERE/in'}}}",
    "{login: {url: '$URL/in', auth: {oauth2: {tokenURL: 'WHERE/in', clientID: c, clientSecret: s}}}}",
]


@pytest.mark.parametrize("auth", SIGN_INS)
def test_only_the_configuration_chooses_where_to_sign_in(
    site: Site, service: Scripted, other: Scripted, auth: str
) -> None:
    service["/list"] = [{"id": 1, "url": other.url}]
    service["/a"] = items(1)

    def options(where: str) -> str:
        return "{url: '$URL/a', auth: " + auth.replace("WHERE", "{{ " + where + " }}") + "}"

    site.configure(f"""
        feeds:
          list: {{plugin: http, with: {{url: $URL/list}}}}
          child: {{plugin: http, forEach: {{from: list}}, with: {options("$each.url")}}}
        streams:
          call: {{from: list, steps: [flatMap: {{plugin: http, with: {options(".url")}}}]}}
        sinks: {{out: {{type: stdout, from: errors}}}}
    """)
    errors = site.call("run", "--once", status=1).records
    assert ["may not choose where to sign in" in title for title in column(errors, "title")] == [True, True]
    assert other.requests == []

    site.configure(f"feeds: {{listed: {{plugin: http, forEach: ['{other.url}'], with: {options('$each')}}}}}")
    assert "listed" in column(site.once(), "feed") and other.to("/in")


def test_a_record_may_choose_the_path_of_a_login_but_not_its_host_through_a_plugins_option(
    site: Site, service: Scripted, other: Scripted
) -> None:
    service["/list"] = [{"id": "in", "url": other.url}]
    service["/a"] = items(1)
    site.write(
        "Plugins/Desk/plugin.yaml",
        """
        name: desk
        summary: Tickets
        options: {host: {default: "$URL"}, path: {default: in}}
        plugin: http
        with: {url: $URL/a, auth: {login: {url: "{{ $options.host }}/{{ $options.path }}", form: {password: p}}}}
        """,
    )
    site.configure("""
        feeds:
          list: {plugin: http, with: {url: $URL/list}}
          path: {plugin: desk, forEach: {from: list}, with: {path: "{{ $each.id }}"}}
          host: {plugin: desk, forEach: {from: list}, with: {host: "{{ $each.url }}"}}
    """)
    assert column(site.call("run", "--once", status=1).records, "feed") == ["list", "path"]
    assert other.requests == []


def test_the_cookies_of_a_session_do_not_reach_another_port(site: Site, service: Scripted, other: Scripted) -> None:
    service["/in"] = redirect(other.url + "/in", Set_Cookie="sid=first; Path=/")
    service["/a"] = Reply(items(1), headers={"Set-Cookie": "sid=renewed; Path=/", "Link": f"<{other.url}/b>; rel=next"})
    other["/b"] = redirect("/a", Set_Cookie="own=1; Path=/")
    site.configure("""
        limits: {allowPrivate: true}
        feeds: {a: {plugin: http, with: {url: $URL/a, paginate: link, auth: {login: {url: $URL/in}}}}}
    """)
    assert column(site.once(), "id") == ["1", "2"]
    assert service.to("/a")[0].headers["Cookie"] == "sid=first"
    assert [request.headers["Cookie"] for request in other.requests] == [None, None, "own=1"]


@pytest.mark.parametrize("body", ["{user: {passwd: SECRET}}", "'u=ada&pwd=SECRET'", """'[{"pass": "SECRET"}]'"""])
def test_a_password_is_masked_wherever_it_stands_in_the_body(site: Site, service: Scripted, body: str) -> None:
    service["/in"] = lambda request: Reply("no such user: " + request.body.decode(), 400)
    feed(site, "auth: {login: {url: $URL/in, body: " + body.replace("SECRET", "hunter2-hunter2") + "}}")
    message = failure(site)["message"]
    assert "***" in message and "hunter2" not in message


@pytest.mark.parametrize("encoding", ["base64", "hex", "base32"])
def test_check_finds_a_key_that_is_not_in_its_encoding(site: Site, encoding: str) -> None:
    site.environment["HUSH"] = "not*in*any*encoding"
    template = '{{ $request.path | hmac_sha256("${HUSH}"; "' + encoding + '") }}'
    feed(site, "auth: {sign: {headers: {X-Sign: '" + template + "'}}}")
    message = site.call("check", status=2).err
    assert "plugins.yaml:3:" in message and "X-Sign: the key" in message and "not*in" not in message


def test_a_replay_needs_no_key_that_a_plugin_hands_on(site: Site, service: Scripted) -> None:
    service["/a"] = items(1)
    site.write(
        "Plugins/Apps/plugin.yaml",
        """
        name: apps
        summary: Apps
        options: {key: {secret: true, required: true}}
        plugin: http
        with: {url: $URL/a, auth: {jwt: {key: "{{ $options.key }}", algorithm: ES256}}}
        """,
    )
    site.configure('feeds: {a: {plugin: apps, emit: [added, unchanged], with: {key: "${APP_KEY}"}}}')
    site.environment["APP_KEY"] = pem(P256())
    site.once("--record", "saved")
    del site.environment["APP_KEY"]
    assert (column(site.once("--replay", "saved"), "id"), len(service.requests)) == (["1"], 1)
