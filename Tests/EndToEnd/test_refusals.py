"""What makes a sink refuse a record, or wait with it: a webhook's `error` and `rules`, and a command's status."""

from harness import Reply, Site, column
from scripted import Scripted, in_turn, items, scripted_service  # noqa: F401
from test_sinks import saved

HOOK = 'type: webhook, url: "$URL/hook", body: "{{ .id }}", '


def configure(site: Site, options: str) -> None:
    site.configure(
        'feeds: {a: {plugin: http, with: {url: "$URL/a"}}}\n'
        f"sinks: {{it: {{{options}}}, bad: {{type: file, path: errors, from: errors}}}}"
    )


def tries(service: Scripted) -> str:
    return "".join(request.body.decode() for request in service.to("/hook"))


def test_text_from_error_refuses_a_record_unless_the_receiver_is_at_fault(site: Site, service: Scripted) -> None:
    service["/a"] = items(1, 2, 3, 4)
    service["/hook"] = in_turn({"why": ""}, {"why": "No such list"}, [1], Reply({"why": "Wrong key"}, 401))
    configure(site, HOOK + "error: .why")
    assert "Wrong key" in site.call("run", "--once", status=1).err
    [error] = saved(site, "errors")
    assert error["parent"] == "2" and error["data"]["message"].endswith("No such list")


def test_rules_accept_fail_at_once_and_retry_within_the_sinks_retry(site: Site, service: Scripted) -> None:
    service["/a"] = items(1, 2, 3)
    service["/hook"] = in_turn(Reply("", 409), Reply("", 503), {"busy": True})
    rules = (
        "[{status: 409, then: accept}, {status: 503, then: fail, type: quota}, {when: .busy, then: retry, wait: 10ms}]"
    )
    configure(site, HOOK + f"retry: {{attempts: 4, backoff: 1h}}, rules: {rules}")
    site.call("run", "--once", status=1)
    assert tries(service) == "123333"
    assert [(error["parent"], error["data"]["type"]) for error in saved(site, "errors")] == [
        ("2", "quota"),
        ("3", "http"),
    ]


def test_without_retry_a_rule_to_retry_is_waited_for(site: Site, service: Scripted) -> None:
    service["/a"] = items(1)
    service["/hook"] = in_turn(*[Reply("", 400)] * 4, {})
    configure(site, HOOK + "rules: [{status: 400, then: retry, wait: 10ms}]")
    site.call("run", "--once", status=1)
    site.once()
    assert (tries(service), saved(site, "errors")) == ("11111", [])


def test_status_75_is_waited_for_where_a_command_has_retry(site: Site, service: Scripted) -> None:
    service["/a"] = items(1)
    configure(site, "type: exec, command: [sh, -c, 'test -e up || exit 75; cat > out'], retry: {attempts: 1}")
    site.call("run", "--once", status=1)
    site.write("up", "")
    site.once()
    assert (column(saved(site, "out"), "id"), saved(site, "errors")) == (["1"], [])
