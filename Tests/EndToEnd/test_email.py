"""The `email` sink, against aiosmtpd."""

from typing import Any

import pytest
from aiosmtpd.smtp import SMTP
from harness import Site
from push_servers import PASSWORD, MailServer, certificate, content, saved


def configure(site: Site, items: list[Any], options: str, keys: str = "") -> None:
    site.service["/a"] = items
    site.configure(f"""
        feeds: {{a: {{plugin: http, with: {{url: "$URL/a"}}, {keys}}}}}
        sinks: {{it: {{{options}}}, errors: {{type: file, path: errors.ndjson, from: errors}}}}
    """)


def test_any_subject_and_text_arrive_as_they_were(site: Site) -> None:
    titles = ["Tea", "Té ☃ " * 40 + "end", "=?utf-8?B?QmNj?=", "word " * 300 + "end"]
    summary = "one\n.\n<b>two</b> " + "é" * 2000
    items = [{"id": n, "title": title, "summary": summary} for n, title in enumerate([*titles, "a\r\nBcc: e@x.net"])]
    with MailServer() as server:
        configure(
            site, items, server.options.replace("bot@example.com", '"Añil, Inc. <bot@example.com>"') + ", to: a@x.org"
        )
        site.once()
    assert server.subjects == [*titles, "a  Bcc: e@x.net"] and server.recipients == [["a@x.org"]] * 5
    for mail in server.mails:
        assert [defect for part in mail.walk() for defect in part.defects] == [] and mail["Bcc"] is None
        assert [(who.display_name, who.addr_spec) for who in mail["From"].addresses] == [
            ("Añil, Inc.", "bot@example.com")
        ]
        assert mail["Date"].datetime is not None
        assert summary in content(mail, "plain") and "&lt;b&gt;two" in content(mail, "html")


def test_html_escapes_each_result_unless_it_escapes_by_itself(site: Site) -> None:
    html = r"""{{ .title }}|{{ .title | @html }}|{{ @html "<i>\(.title)</i>" }}|{{ .title + "@html" }}"""
    with MailServer() as server:
        configure(site, [{"id": 1, "title": "<&"}], f"{server.options}, to: a@x.org, html: '{html}'")
        site.once()
        configure(site, [{"id": 2, "title": "<&"}], f"{server.options}, to: a@x.org, text: 'Only {{{{ .title }}}}'")
        site.once()
    assert content(server.mails[0], "html") == "&lt;&amp;|&lt;&amp;|<i>&lt;&amp;</i>|&lt;&amp;@html"
    assert (server.mails[1].get_content_type(), server.mails[1].get_content()) == ("text/plain", "Only <&")


def test_a_recipient_that_must_wait_holds_the_mail_and_an_unknown_one_does_not(site: Site) -> None:
    with MailServer() as server:
        configure(site, [{"id": 1}], server.options + ", to: [a@x.org, b@x.org, c@x.org]")
        server.refusals = {"b@x.org": "451 greylisted", "c@x.org": "550 no such user"}
        assert "451 greylisted" in site.call("run", "--once", status=1).err
        assert server.tried_ids == []
        del server.refusals["b@x.org"]
        assert "c@x.org: 550 no such user" in site.call("run", "--once").err
    assert (server.recipients, saved(site, name="errors")) == ([["a@x.org", "b@x.org"]], [])


def test_a_refused_mail_is_tried_as_retry_says_and_costs_no_other(site: Site) -> None:
    with MailServer() as server:
        items = [{"id": 1, "title": "Spam"}, {"id": 2, "title": "Ham"}]
        configure(site, items, server.options + ", to: a@x.org, retry: {attempts: 2, backoff: 10ms}")
        server.refusals = {"Spam": "554 looks like spam"}
        site.execute(["sh", "-c", "scheduler run --once || true"])
        first, second, third = server.tried_ids
        assert first == second != third and server.subjects == ["Ham"]
        server.refusals = {"a@x.org": "550 no such user"}
        site.service["/a"] = [{"id": 3}]
        site.execute(["sh", "-c", "scheduler run --once || true"])
    spam, unknown = (error["data"]["message"] for error in saved(site, 2, "errors"))
    assert "554 looks like spam" in spam and "550 no such user" in unknown


@pytest.mark.parametrize("setting", ["tls_context", "ssl_context"])
def test_a_password_goes_only_to_a_server_that_is_trusted(site: Site, setting: str) -> None:
    with MailServer(**{setting: certificate(site)}, auth_require_tls=setting == "tls_context") as server:
        for more, status in [(f"password: {PASSWORD}", 1), ("tls: {ca: cert.pem}, password: the-wrong-one", 1)]:
            configure(site, [{"id": 1}, {"id": 2}], f"{server.options}, to: a@x.org, {more}")
            site.call("run", "--once", status=status)
        assert set(server.logins) == {("bot@example.com", "the-wrong-one")} and server.mails == []
        configure(site, [], f"{server.options}, to: a@x.org, tls: {{ca: cert.pem}}, user: ada, password: {PASSWORD}")
        site.once()
    assert len(server.mails) == 2 and server.logins.count(("ada", PASSWORD)) == 1


def test_nothing_goes_in_the_clear_after_starttls_is_refused(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    async def refuse(self: SMTP, argument: str) -> None:
        await self.push("454 TLS is not available")

    monkeypatch.setattr(SMTP, "smtp_STARTTLS", refuse)
    with MailServer(tls_context=certificate(site)) as server:
        configure(site, [{"id": 1}], server.options + ", to: a@x.org")
        assert "refuses TLS: 454" in site.call("run", "--once", status=1).err
    assert server.tried_ids == []


def test_a_replay_sends_no_mail(site: Site) -> None:
    with MailServer() as server:
        site.write("tape/a.http", "")
        site.configure(f"feeds: {{a: {{plugin: timer}}}}\nsinks: {{it: {{{server.options}, to: a@x.org}}}}")
        site.once("--replay", "tape")
    assert server.tried_ids == []
