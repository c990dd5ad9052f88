"""Files that other programs have packed, warnings in the log, and entries that keep their ids from poll to poll."""

import bz2
import gzip
import json
import lzma
from collections.abc import Callable

import pytest
from harness import Reply, Service, Site, column

TABLE = "id,square\n" + "".join(f"{n},{n * n}\n" for n in range(300))


def zstd(data: bytes) -> bytes:
    """A frame with a window of 128 KB and one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_a_packed_file_is_read_and_one_that_is_cut_off_removes_nothing(
    site: Site, pack: Callable[[bytes], bytes]
) -> None:
    site.configure("feeds: {a: {plugin: file, emit: [added, removed], with: {path: a.csv}}}")
    packed = pack(TABLE.encode())
    (site.folder / "a.csv").write_bytes(packed)
    assert len(site.once()) == 300
    for size in (12, len(packed) // 2):
        (site.folder / "a.csv").write_bytes(packed[:size])
        output = site.call("run", "--once", status=1)
        assert output.records == [] and "cut off" in output.err


def test_a_doubtful_table_is_read_with_a_warning_that_names_the_option(site: Site) -> None:
    site.write("a.csv", "id,wind\nnumber,m/s\n1,4.5\n2,3.0\n")
    site.configure("feeds: {a: {plugin: file, with: {path: a.csv}}}")
    output = site.call("run", "--once")
    assert column(output.records, "id") == ["number", "1", "2"]
    assert "a.csv: line 2" in output.err and "csv.skipFirst: 1" in output.err


def test_two_values_of_a_list_with_one_id_are_a_mistake(site: Site) -> None:
    site.configure("feeds: {a: {plugin: values, forEach: {file: a.json}, with: {items: [{id: 1}]}}}")
    site.write("a.json", json.dumps([{"id": "x"}, {"id": "x"}]))
    assert column(site.once(), "each") == [{"id": "x"}]
    site.write("a.json", json.dumps([{"id": "x"}, {"id": "x", "name": "other"}]))
    assert "a.json: two values are known as 'x'" in site.call("check", status=2).err


def test_an_entry_keeps_its_id_while_others_share_its_guid_and_its_site_moves(site: Site, service: Service) -> None:
    def poll(scheme: str, *numbers: int) -> list[tuple[str, str]]:
        entries = [f"<guid>same</guid><title>Build {n}</title>" for n in numbers]
        entries.append(f'<guid isPermaLink="false">{scheme}://127.0.0.1/about</guid><title>About</title>')
        items = "".join(f"<item>{entry}</item>" for entry in entries)
        service["/feed"] = Reply(f"<rss><channel>{items}</channel></rss>", content_type="application/rss+xml")
        records = site.once()
        ids.update((record["title"], record["id"]) for record in records)
        return [(record["title"], record["change"]) for record in records]

    ids: set[tuple[str, str]] = set()
    site.configure('feeds: {a: {plugin: rss, emit: [added, changed, removed], with: {url: "$URL/feed"}}}')
    assert poll("http", 1) == [("Build 1", "added"), ("About", "added")]
    assert poll("http", 2, 1) == [("Build 2", "added")]
    assert poll("https", 2) == [("Build 1", "removed")]
    assert poll("https", 3, 2) == [("Build 3", "added")]
    assert len(ids) == 4


def test_without_libarchive_only_a_packed_file_fails_and_says_what_to_install(site: Site) -> None:
    site.environment["LD_LIBRARY_PATH"] = str(site.write("broken/libarchive.so.13", "no library").parent)
    site.configure("feeds: {a: {plugin: file, with: {path: a.csv}}}")
    site.write("a.csv", TABLE)
    assert len(site.once()) == 300
    (site.folder / "a.csv").write_bytes(bz2.compress(TABLE.encode()))
    assert "install it, on Debian as libarchive13" in site.call("run", "--once", status=1).err
