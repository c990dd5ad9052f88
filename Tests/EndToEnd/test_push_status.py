"""What `status` says of a feed that is not polled."""

from harness import Site, free_port
from push_servers import configure
from test_webhook_source import hook, listen


def test_a_feed_that_listens_has_no_next_poll(site: Site) -> None:
    port = free_port()
    configure(site, hook("a", port))
    listen(site, port, "/a")
    assert site.status()["feeds"]["a"]["nextAt"] is None
