"""The kinds of `auth`, against services that check what they are sent."""

import base64
import hashlib
import hmac
import json
import shutil
import time
from collections.abc import Callable
from typing import Any
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from harness import Reply, Site, column
from keys import P256, RSA, pem
from scripted import Request, Scripted, assert_hidden, failure, feed, in_turn, items, redirect, scripted_service  # noqa: F401

SECRET = "correct-horse-7-battery"


@pytest.fixture(autouse=True)
def secret_in_a_variable_of_a_plain_name(site: Site) -> None:
    site.environment["HUSH"] = SECRET


class DigestGuard:
    """Checks the answers of RFC 7616. A nonce is good for `uses` requests, each with the next count."""

    def __init__(self, algorithm: str, qop: str, uses: int) -> None:
        self.algorithm, self.qop, self.uses = algorithm, qop, uses
        self.nonce, self.count = 0, 0

    def hash(self, *parts: str) -> str:
        return hashlib.new("sha256" if "256" in self.algorithm else "md5", ":".join(parts).encode()).hexdigest()

    def accepts(self, request: Request) -> bool:
        given = parse_keqv_list(parse_http_list((request.headers["Authorization"] or "").removeprefix("Digest ")))
        if given.get("nonce") != f"n{self.nonce}" or self.count == self.uses:
            return False
        self.count += 1
        user = self.hash("ada", 'the "hall", east', SECRET)
        if self.algorithm.endswith("-sess"):
            user = self.hash(user, given["nonce"], given["cnonce"])
        body = [self.hash(request.body.decode())] if self.qop == "auth-int" else []
        counted = [f"{self.count:08x}", given["cnonce"], self.qop] if self.qop else []
        return given["response"] == self.hash(
            user, given["nonce"], *counted, self.hash(request.method, request.target, *body)
        )

    def before(self, answer: Callable[[Request], Any]) -> Callable[[Request], Any]:
        def guarded(request: Request) -> Any:
            if self.accepts(request):
                return answer(request)
            self.nonce, self.count = self.nonce + 1, 0
            ours = f'Digest realm="the \\"hall\\", east", nonce="n{self.nonce}", algorithm={self.algorithm}'
            others = 'Basic realm="x", Digest nonce="other", algorithm=SHA-3, '
            return Reply(
                {}, 401, headers={"WWW-Authenticate": others + ours + (f', qop="{self.qop}"' if self.qop else "")}
            )

        return guarded


@pytest.mark.parametrize(
    ("algorithm", "qop", "uses", "requests"),
    [("MD5", "", 9, 4), ("SHA-256", "auth", 9, 4), ("MD5-sess", "auth-int", 9, 4), ("MD5", "auth", 1, 6)],
)
def test_digest_answers_a_challenge_for_as_long_as_it_is_good(
    site: Site, service: Scripted, algorithm: str, qop: str, uses: int, requests: int
) -> None:
    guard = DigestGuard(algorithm, qop, uses)
    service["/a"] = guard.before(lambda _: redirect("/b?x=1", 307))
    service["/b"] = guard.before(lambda _: Reply(items(1), headers={"Link": "</c>; rel=next"}))
    service["/c"] = guard.before(lambda _: items(2))
    feed(site, 'body: {q: 1}, paginate: link, auth: {digest: {user: ada, password: "${HUSH}"}}')
    assert (column(site.once(), "id"), len(service.requests)) == (["1", "2"], requests)


def test_digest_never_falls_back_to_basic(site: Site, service: Scripted) -> None:
    service["/a"] = Reply({}, 401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    feed(site, 'auth: {digest: {user: ada, password: "${HUSH}"}}')
    assert failure(site)["type"] == "auth"
    assert [r.headers["Authorization"] for r in service.requests] == [None]


def test_a_session_is_in_no_record_or_recording_and_a_replay_needs_none(site: Site, service: Scripted) -> None:
    token, cookie = "token-of-the-session", "cookie-of-the-session"
    service["/login"] = Reply("", headers={"X-Token": token, "Set-Cookie": f"sid={cookie}, lang=portuguese"})
    service["/a"] = in_turn(redirect("/login"), [{"id": 1, "title": f"{token} {cookie} {SECRET} portuguese"}])
    feed(site, """auth: {login: {url: "$URL/login", form: {pwd: "${HUSH}"}, token: '$headers["x-token"]'}}""")
    output = site.call("run", "--once", "--record", "tape", "--log-level", "debug")
    assert column(output.records, "title") == ["*** *** *** portuguese"]
    assert service.requests[-1].headers["Cookie"] == f"sid={cookie}; lang=portuguese"
    for secret in (token, cookie, SECRET):
        assert_hidden(site, secret, output.err)
    shutil.rmtree(site.folder / ".scheduler")
    assert (column(site.once("--replay", "tape"), "id"), len(service.requests)) == (["1"], 4)


def test_a_login_that_signs_the_time_keeps_its_session(site: Site, service: Scripted) -> None:
    service["/login"], service["/a"] = "plain-text-token\n", items(1)
    feed(site, 'auth: {login: {url: "$URL/login", body: {at: "{{ now }}"}, token: .}}')
    site.once()
    site.once()
    assert [r.headers["Authorization"] for r in service.requests] == [None] + ["Bearer plain-text-token"] * 2


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (Reply({"message": f"{SECRET} is wrong"}, 400), "auth", "the login answered HTTP 400: *** is wrong"),
        (
            Reply({"jwt": "a-token-elsewhere"}),
            "auth",
            "'.token' finds no token in the login's reply, whose keys are jwt",
        ),
        (Reply({"token": "a\r\nX-Injected: 1"}), "auth", "finds no token"),
        (Reply({}, 500), "http", "the login answered HTTP 500"),
    ],
)
def test_a_failed_login_says_why(site: Site, service: Scripted, reply: Reply, kind: str, message: str) -> None:
    service["/login"] = reply
    feed(site, 'auth: {login: {url: "$URL/login", body: {pass: "${HUSH}"}, token: .token}}')
    error = failure(site)
    assert (error["type"], service.to("/a")) == (kind, []) and message in error["message"]


def test_a_login_is_not_posted_on_to_another_origin(site: Site, service: Scripted) -> None:
    with Scripted() as other:
        service["/login"] = redirect(other.url + "/login", 307)
        feed(site, 'auth: {login: {url: "$URL/login", form: {pin: 1234}}}')
        assert (failure(site)["type"], other.requests) == ("limit", [])
        other.shutdown()


def test_a_webhook_signs_in_too(site: Site, service: Scripted) -> None:
    service["/a"], service["/hook"] = items(1, 2), {}
    service["/login"] = Reply({}, headers={"Set-Cookie": "sid=of-the-sink"})
    site.configure(
        """
        feeds: {a: {plugin: http, with: {url: "$URL/a"}}}
        sinks:
          in: {type: webhook, url: "$URL/hook?in", auth: {login: {url: "$URL/login", form: {user: ada}}}}
          signed: {type: webhook, url: "$URL/hook?signed", auth: {sign: {headers: {X-Body: "{{ $request.body }}"}}}}
        """
    )
    site.once()
    assert [r.headers["Cookie"] for r in service.to("/hook") if r.target.endswith("in")] == ["sid=of-the-sink"] * 2
    assert [r.headers["X-Body"] == r.body.decode() for r in service.requests if r.target.endswith("signed")] == [
        True
    ] * 2
    assert len(service.to("/login")) == 1


def claims_of(token: str, algorithm: str) -> dict[str, Any]:
    """Fails unless the test's key for this algorithm has signed the token."""
    header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
    message = token.rpartition(".")[0].encode()
    assert json.loads(header)["alg"] == algorithm
    if algorithm == "RS256":
        RSA().public_key().verify(signature, message, padding.PKCS1v15(), hashes.SHA256())
    elif algorithm == "ES256":
        der = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
        P256().public_key().verify(der, message, ec.ECDSA(hashes.SHA256()))
    else:
        assert signature == hmac.digest(SECRET.encode(), message, "sha256")
    return json.loads(claims)


@pytest.mark.parametrize("algorithm", ["RS256", "ES256", "HS256"])
def test_a_jwt_verifies_and_is_masked(site: Site, service: Scripted, algorithm: str) -> None:
    # The RSA key has `\n` for its line ends, as it does when it is copied out of a JSON file.
    site.environment["HUSH"] = {"RS256": pem(RSA()).replace("\n", "\\n"), "ES256": pem(P256()), "HS256": SECRET}[
        algorithm
    ]
    service["/a"] = lambda r: [{"id": 1, "title": r.headers["Authorization"]}]
    feed(site, f'auth: {{jwt: {{key: "${{HUSH}}", algorithm: {algorithm.lower()}, claims: {{sub: añil}}}}}}')
    assert column(site.once(), "title") == ["Bearer ***"]
    claims = claims_of(service.requests[0].headers["Authorization"].removeprefix("Bearer "), algorithm)
    assert claims == {"sub": "añil", "iat": pytest.approx(time.time(), abs=60), "exp": claims["iat"] + 300}


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (lambda: SECRET, "it is no private key in PEM form"),
        (lambda: pem(P256()), "it is a P-256 key, so set algorithm: ES256"),
        (lambda: pem(P256(), b"phrase"), "it has a pass phrase"),
    ],
)
def test_check_names_the_line_of_a_wrong_key_but_not_the_key(site: Site, key: Callable[[], str], message: str) -> None:
    site.environment["HUSH"] = text = key()
    site.configure(
        """
        feeds:
          a:
            plugin: http
            with:
              url: $URL/a?since={{ $cursor }}
              auth:
                jwt:
                  lifetime: 1m
                  key: ${HUSH}
        """
    )
    printed = site.call("check", status=2).err
    assert "plugins.yaml:9:" in printed and message in printed and text[-60:][:20] not in printed


def test_an_assertion_is_traded_for_a_token_and_a_replay_needs_no_key(site: Site, service: Scripted) -> None:
    account = site.write("account.json", json.dumps({"private_key": pem(RSA())}))
    service["/token"], service["/a"] = {"access_token": "traded-token"}, items(1)
    feed(
        site,
        """auth: {oauth2: {tokenURL: "$URL/token", form: {audience: [x]},
        assertion: {key: '{{ "${file:account.json}" | fromjson | .private_key }}', claims: {iss: robot}}}}""",
    )
    site.once("--record", "tape")
    form = service.requests[0].form
    assert claims_of(form.pop("assertion"), "RS256")["iss"] == "robot"
    assert form == {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "audience": "x"}
    account.unlink()
    shutil.rmtree(site.folder / ".scheduler")
    assert column(site.once("--replay", "tape"), "id") == ["1"]


def test_oauth2_keeps_a_token_for_each_form(site: Site, service: Scripted) -> None:
    service["/token"], service["/a"] = lambda r: {"access_token": "for-" + r.form["audience"]}, items(1)
    feed(
        site,
        'auth: {oauth2: {tokenURL: "$URL/token", clientID: me, form: {audience: "{{ $each }}"}}}',
        "forEach: [x, y]",
    )
    site.once()
    assert sorted(r.headers["Authorization"] for r in service.to("/a")) == ["Bearer for-x", "Bearer for-y"]


def test_a_link_that_repeats_a_signature_is_signed_anew_and_replays(site: Site, service: Scripted) -> None:
    def page(request: Request) -> Reply:
        signed, _, signature = request.target.partition("?")[2].rpartition("&sig=")
        if signature != hmac.digest(SECRET.encode(), signed.encode(), "sha256").hex() or "sig=" in signed:
            return Reply({}, 403)
        if "p" in request.query:
            return Reply(items(2))
        return Reply([{"id": 1, "title": signature}], headers={"Link": f"<{request.target}&p=2>; rel=next"})

    service["/a"] = page
    feed(
        site,
        """paginate: link,
        auth: {sign: {query: {t: "{{ $request.time }}", sig: '{{ $request.query | hmac_sha256("${HUSH}") }}'}}}""",
    )
    assert column(site.once("--record", "tape"), "title") == ["***", None]
    for request in service.requests:
        assert_hidden(site, request.query["sig"])
    shutil.rmtree(site.folder / ".scheduler")
    assert (column(site.once("--replay", "tape"), "id"), len(service.requests)) == (["1", "2"], 2)


def test_an_error_in_a_signature_does_not_quote_its_key(site: Site) -> None:
    feed(site, f"""auth: {{sign: {{headers: {{X-Sign: '{{{{ $request | hmac_sha256("{SECRET}"; "base64") }}}}'}}}}}}""")
    error = failure(site)
    assert error["type"] == "expression" and "X-Sign" in error["message"] and SECRET[:10] not in error["message"]


def test_a_move_within_the_address_of_the_login_is_no_refusal(site: Site, service: Scripted) -> None:
    service["/a"] = redirect("/a/", 301)
    service["/a/"] = lambda r: Reply(items(1), headers={"Set-Cookie": "sid=1; Path=/"})
    feed(site, 'auth: {login: {url: "$URL/a/", form: {user: ada}}}')
    assert (column(site.once(), "id"), [r.method for r in service.requests]) == (["1"], ["POST", "GET", "GET"])


def test_a_login_page_gives_the_inputs_that_fields_selects(site: Site, service: Scripted) -> None:
    page = """<form><input type=hidden name=csrf value=of-the-search></form>
        <form id=in><input name=csrf value="a&amp;b"><input name=user value=guest><input value=nameless></form>"""
    service["/login"], service["/a"] = Reply(page, content_type="text/html"), items(1)
    options = 'auth: {login: {url: "$URL/login", form: {user: ada}, page: {fields: "%s"}}}'
    feed(site, options % "#in input")
    site.once()
    assert service.requests[1].body == b"csrf=a%26b&user=ada"
    feed(site, options % "#out input")
    assert "'#out input' matches no named input" in failure(site)["message"]
    feed(site, options % "input[")
    assert "auth.login.page.fields" in site.call("check", status=2).err
