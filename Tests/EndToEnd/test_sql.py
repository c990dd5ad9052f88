"""The `sql` sink, on SQLite and on PostgreSQL. The tables are read with each database's own client."""

import json
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pytest
from database import Server, temporary_server
from harness import PATIENCE, ROOT, Reply, Site, column, until
from manual import blocks
from test_sinks import saved

PRODUCTS = "table: products, columns: {sku: .id, name: .title, price: .data.price}, key: [sku]"
LOG = "table: log, mode: append, columns: {n: .data.id}"


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    with temporary_server() as server:
        yield server


@dataclass
class Database:
    site: Site
    url: str
    client: list[str]

    def __call__(self, statement: str) -> list[str]:
        """The rows, with `|` between their values."""
        done = subprocess.run([*self.client, statement], capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def configure(self, options: str) -> None:
        self.site.configure(
            'feeds: {a: {plugin: http, emit: [added, changed, removed], with: {url: "$URL/a"}}}\n'
            f'sinks: {{it: {{type: sql, url: "{self.url}", {options}}},\n'
            "  bad: {type: file, path: errors, from: errors}}"
        )

    def load(self, items: Any, status: int = 0) -> str:
        self.site.service["/a"] = items
        return self.site.call("run", "--once", status=status).err


@pytest.fixture
def sqlite(site: Site) -> Database:
    return Database(site, "sqlite:shop.db", ["sqlite3", "-cmd", ".timeout 20000", str(site.folder / "shop.db")])


@pytest.fixture
def postgres(site: Site, server: Server) -> Database:
    server.start()
    server.empty()
    return Database(site, server.url, ["psql", "-qXAt", server.url, "-c"])


@pytest.fixture(params=["sqlite", "postgres"])
def database(request: pytest.FixtureRequest) -> Any:
    return request.getfixturevalue(request.param)


def product(sku: Any, price: Any = None, title: str = "Tea") -> dict[str, Any]:
    return {"id": sku, "title": title, "price": price}


def test_a_mirror_follows_additions_changes_and_removals(database: Database) -> None:
    database.configure(PRODUCTS)
    database.load([product("01"), product("1")])
    assert database("select * from products order by sku") == ["01|Tea", "1|Tea"]
    database.load([product("01", 2**62 + 1, "Té"), product("2", 1.5)])
    assert database("select * from products order by sku") == [f"01|Té|{2**62 + 1}", "2|Tea|1.5"]


def test_the_changes_of_one_batch_apply_in_their_order(database: Database) -> None:
    database.configure(PRODUCTS + ", paused: true")
    for items in ([product(1, 1), product(2, 1)], [product(1, 2)], [product(2, 3)], [product(2, 4), product(3, 4)]):
        database.load(items)
    database.configure(PRODUCTS)
    database.load([product(2, 4), product(3, 4)])
    assert database("select sku, price from products order by sku") == ["2|4", "3|4"]


def test_many_added_records_update_the_rows_that_are_there_already(database: Database) -> None:
    database.configure(PRODUCTS)
    database.load([product(n, 1) for n in range(600)])
    shutil.rmtree(database.site.folder / ".scheduler")
    database.load([product(n, 2) for n in range(599, 1200)])
    assert database("select price, count(*) from products group by 1 order by 1") == ["1|599", "2|601"]


def test_a_table_that_exists_keeps_its_types_and_needs_no_unique_key(database: Database) -> None:
    database("create table products (sku integer, price integer, note text not null); ")
    database("insert into products values (7, 0, 'mine')")
    database.configure(PRODUCTS)
    database.load(Reply('[{"id": "7", "title": "Mug", "price": 12.0}]'))
    assert database("select sku + 1, price, note, name from products") == ["8|12|mine|Mug"]


def test_names_and_values_are_never_read_as_sql(database: Database) -> None:
    text = '\'); drop table "my table"; -- $1 ?1 {a,b} \\'
    database.configure("""table: 'my "table"', columns: {where: .id, number: .title, c0: .data.more}, key: where""")
    database.load([{"id": text, "title": text, "more": [text]}, {"id": "b", "title": "NULL", "more": "plain"}])
    rows = [
        row.split("|") for row in database('select "where", number, c0 from "my ""table""" order by length(number)')
    ]
    assert [(key, title, json.loads(more)) for key, title, more in rows] == [
        ("b", "NULL", "plain"),
        (text, text, [text]),
    ]


def test_refused_rows_cost_no_others_and_are_resent_unless_outdated(database: Database) -> None:
    database("create table products (sku text primary key, price integer check (price >= 0))")
    items = [product(n, -n if n in (3, 50, 51, 99) else n) for n in range(1, 100)]
    database.configure(PRODUCTS)
    database.load(items, status=1)
    assert database("select count(*) from products") == ["95"]
    assert column(saved(database.site, "errors"), "parent") == ["3", "50", "51", "99"]
    items[2]["price"] = 3
    database.load(items[:-1])
    database("drop table products")
    database.site.call("resend", "it", "--failed")
    database.load(items[:-1])
    assert database("select sku, price from products order by sku") == ["50|-50", "51|-51"]


def test_rows_that_a_crash_left_unconfirmed_are_not_added_again(database: Database) -> None:
    state, copy = database.site.folder / ".scheduler", database.site.folder / "copy"
    database.configure(LOG + ", paused: true")
    database.load([{"id": 1}, {"id": 2}])
    shutil.copytree(state, copy)
    database.configure(LOG)
    database.load([{"id": 1}, {"id": 2}])
    # The copy's cursor stands before the rows, as if the program had died right after the table's commit.
    shutil.rmtree(state)
    copy.rename(state)
    database.load([{"id": 1}, {"id": 2}, {"id": 3}])
    assert database("select n from log order by n") == ["1", "2", "3"]

    database.site.call("resend", "it", "--after", "0")
    database.load([{"id": 1}, {"id": 2}, {"id": 3}])
    shutil.rmtree(state)
    database.load([{"id": n} for n in (4, 5, 6, 7)])
    assert database("select n from log order by n") == list("1122334567")


def test_renames_with_was_keep_the_records_that_wait(sqlite: Database) -> None:
    def configure(feed: str, sink: str, feed_keys: str = "", sink_keys: str = "") -> None:
        sqlite.site.configure(
            f'feeds: {{{feed}: {{plugin: http, with: {{url: "$URL/a"}}, {feed_keys}}}}}\n'
            f'sinks: {{{sink}: {{type: sql, url: "{sqlite.url}", {LOG}, {sink_keys}}}}}'
        )

    configure("a", "old", sink_keys="paused: true")
    sqlite.load([{"id": 1}])
    configure("b", "new", "was: a")
    assert "was: old" in sqlite.site.call("check", "--state", status=1).out
    configure("b", "new", "was: a", "was: old")
    sqlite.site.call("check", "--state")
    sqlite.load([{"id": 1}, {"id": 2}])
    configure("b", "new")
    sqlite.load([{"id": 1}, {"id": 2}, {"id": 3}])
    assert sqlite("select n from log order by n") == ["1", "2", "3"]


def test_of_two_nodes_one_writes_and_the_other_goes_on_after_a_resend(postgres: Database) -> None:
    site = postgres.site
    postgres("create table log (n integer)")
    site.configure(
        f'state: {{url: "{postgres.url}"}}\n'
        'feeds: {a: {plugin: http, every: 100ms, with: {url: "$URL/a"}}}\n'
        f'sinks: {{it: {{type: sql, url: "{postgres.url}", {LOG}}}}}'
    )

    def wait_for_rows(expected: str) -> None:
        until(lambda: postgres("select n from log order by n") == list(expected), f"the rows {expected}")

    site.service["/a"] = [{"id": 1}, {"id": 2}]
    first = site.start()
    wait_for_rows("12")
    site.start()
    site.call("resend", "it", "--after", "0")
    wait_for_rows("1122")
    first.stop()
    site.service["/a"] = [{"id": 3}]
    wait_for_rows("11223")


def test_postgres_refuses_text_that_is_too_long_and_does_not_cut_it(postgres: Database) -> None:
    postgres("create domain code as varchar(3); create table products (sku code primary key, name char(3))")
    postgres.configure(PRODUCTS)
    postgres.load([product("long"), product("ok"), product("b", title="Teapot"), product("nul", title="\0")], status=1)
    assert postgres("select sku, name from products") == ["ok|Tea"]
    assert column(saved(postgres.site, "errors"), "parent") == ["long", "b", "nul"]


def test_a_server_that_is_away_is_waited_for(postgres: Database, server: Server) -> None:
    postgres.configure(LOG)
    server.crash()
    assert server.password not in postgres.load([{"id": 1}], status=1)
    server.start()
    postgres.load([{"id": 1}])
    assert (postgres("select n from log"), saved(postgres.site, "errors")) == (["1"], [])


def test_a_locked_file_is_waited_for(sqlite: Database) -> None:
    sqlite("create table log (n integer) strict")
    sqlite.configure("table: log, mode: append, columns: {n: .data.id, half: .data.id / 2}")
    sqlite.site.service["/a"] = [{"id": 1}]
    with closing(sqlite3.connect(sqlite.site.folder / "shop.db")) as other:
        other.execute("begin exclusive")
        sqlite.site.start().wait_for_log("database is locked")
    assert until(lambda: sqlite("select * from log"), "the row") == ["1|0.5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("table: t, columns: {a: .id}", "a mirror needs 'key'"),
        ("table: t, key: [ids]", "there is no column 'ids'; did you mean 'id'?"),
        ("table: t, mode: append, columns: {a: .id, A: .title}", "two columns are named 'A'"),
        ("table: t, mode: append, columns: {a: .id, b: }", "the column 'b' needs an expression"),
        ("table: t, mode: append, columns: {a: title}", "did you mean the field .title"),
        ("table: ''", "a name cannot be empty"),
    ],
)
def test_check_finds_wrong_options(sqlite: Database, options: str, message: str) -> None:
    sqlite.configure(options)
    assert message in sqlite.site.call("check", status=2).err


def test_the_recipe_mirrors_an_api_into_postgres(postgres: Database) -> None:
    site = postgres.site
    recipe = {block.language: block.text for block in blocks(ROOT / "docs/recipes/mirror.md")}
    site.configure(re.sub(r"postgresql://.*", postgres.url, re.sub(r"https://[\w.-]+", "$URL", recipe["yaml"])))
    tea, mug = {"sku": "T", "name": "Tea", "price": 4.5, "sizes": ["50g"]}, {"sku": "M", "name": "Mug", "price": 9}
    site.service["/api/products"] = Reply([tea], headers={"Link": '</more>; rel="next"'})
    site.service["/more"] = [mug]
    site.once()
    assert postgres(recipe["sql"]) == ["M|Mug|9|", "T|Tea|4.5|50g"]
    tea["price"] = 5
    site.service["/more"] = []
    for _ in range(2):
        site.once()
    assert postgres(recipe["sql"]) == ["T|Tea|5|50g"]
