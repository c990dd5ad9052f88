"""A feed that reads standard input loses no line to a pause."""

import subprocess
import threading

from harness import Site, column


def test_no_line_is_lost_or_repeated_through_a_pause(site: Site) -> None:
    count = 6000

    def write() -> None:
        assert running.process.stdin
        with running.process.stdin as pipe:
            for number in range(count):
                pipe.write(b'{"id": %d, "padding": "%s"}\n' % (number, b"x" * 500))

    def configure(paused: str) -> None:
        site.write("draft", f"feeds: {{lines: {{plugin: stdin, paused: {paused}}}}}").rename(
            site.folder / "plugins.yaml"
        )

    configure("false")
    running = site.spawn("scheduler", "run", stdin=subprocess.PIPE)
    running.wait_for_log("running ")
    threading.Thread(target=write, daemon=True).start()
    configure("true")
    running.wait_for_log("the feed is paused")
    configure("false")
    running.wait_for_log("the feed is resumed")
    assert column(running.wait_for_records(count), "id") == [str(number) for number in range(count)]
