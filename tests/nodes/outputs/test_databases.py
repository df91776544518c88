import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace

import pytest

import pipeloom
from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.errors import InvalidFlow, TrustNeeded
from tests.flows import data_of, pipeloom_command, template, text_of
from tests.mariadb import PASSWORD, mariadb, mariadb_server  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def file(tmp_path):
    def sql(statement):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection, connection:
            return connection.execute(statement).fetchall()

    tables = lambda: sql("SELECT name FROM sqlite_master WHERE type = 'table'")  # noqa: E731
    return SimpleNamespace(at=str(tmp_path / "shop.db"), sql=sql, tables=tables)


@pytest.fixture(params=["sqlite", "mariadb"])
def db(request, file):
    if request.param == "sqlite":
        return file
    server = request.getfixturevalue("mariadb")
    return SimpleNamespace(at=server.url(), sql=server.sql, tables=lambda: server.sql("SHOW TABLES"))


def store(db, items, table="t", **settings):
    return list(n.items(items) | n.write_sql(db.at, table, **settings))


def read(db, query="SELECT * FROM t", **parameters):
    return list(n.read_sql(db.at, query, parameters))


NEVER = n.assert_([{"field": "n", "op": "less", "value": 0}])


def test_any_names_and_text_come_back_as_they_went_in(db):
    chance = random.Random(3)
    names = ["order", "a b", "a_b", "50%", "x:y", "q?", 'say "hi"', "(p)", "c1", "价格"]
    pieces = ["'", '"', "\\", "; DROP TABLE t; --", "%s", ":a", "😀", "\n", "007"]
    items = [{name: "".join(chance.choices(pieces, k=3)) for name in names} | {"id": k} for k in range(1200)]
    for _ in range(2):
        assert store(db, items, "my table", key=["id"]) == items
    assert read(db, "SELECT * FROM `my table` ORDER BY id") == items


def test_a_late_field_gets_a_column_and_types_fit_every_value(db):
    store(db, [{"n": 1, "code": 5}] * 1500 + [{"n": 2.5, "code": "007", "late": {"a": [1]}, "big": 10**30}])
    assert read(db)[-1] == {"n": 2.5, "code": "007", "late": '{"a":[1]}', "big": str(10**30)}


def test_dates_are_stored_in_utc(db):
    store(db, [{"at": datetime(2026, 3, 1, 18, tzinfo=timezone(timedelta(hours=9)))}])
    assert datetime.fromisoformat(str(read(db)[0]["at"])).replace(tzinfo=UTC) == datetime(2026, 3, 1, 9, tzinfo=UTC)


def test_upsert_changes_only_the_fields_given(db):
    store(db, [{"k": "a", "x": 1, "y": 1}, {"k": "A", "x": 2, "y": 2}], key=["k"])
    store(db, [{"k": "a", "x": 5}, {"k": "b", "y": 6}, {"k": "b"}], key=["k"])
    assert set(db.sql("SELECT * FROM t")) == {("a", 5, 1), ("A", 2, 2), ("b", None, 6)}


def test_an_existing_table_takes_text_cells_in_any_case(db):
    db.sql("CREATE TABLE t (n INTEGER, note VARCHAR(9), kind VARCHAR(9) DEFAULT 'plain')")
    store(db, [{"N": "7", "Note": ""}, {"N": "", "Note": "x"}])
    assert db.sql("SELECT * FROM t") == [(7, "", "plain"), (None, "x", "plain")]


@pytest.mark.parametrize(
    ("items", "settings", "message"),
    [
        ([{"id": 1}, {"id": 2, "titel": "x"}], {}, 'no column for the field "titel".*Did you mean "title"'),
        ([{"id": 1, "title": "x"}], {"key": ["title"]}, "no primary key or unique index"),
        ([{"id": 1}, {"title": "x"}], {"key": ["id"]}, 'has no "id"'),
        ([{"id": k % 1100} for k in range(1200)], {}, "the database says: (UNIQUE|Duplicate)"),
        ([{"id": 1}], {"table": "other", "create": False}, 'no table "other"'),
    ],
)
def test_what_does_not_fit_is_refused_and_nothing_is_stored(db, items, settings, message):
    db.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, title TEXT)")
    with pytest.raises(RunFailed, match=message):
        store(db, items, **settings)
    assert db.sql("SELECT * FROM t") == []


def test_a_lenient_server_may_not_cut_text_short(mariadb):
    mariadb.sql("CREATE TABLE t (a VARCHAR(2))")
    with pytest.raises(RunFailed, match="too long"):
        list(n.items([{"a": "long"}]) | n.write_sql(mariadb.url(), "t"))


def test_a_later_failure_undoes_rows_and_tables(db):
    store(db, [{"n": 1}])
    flow = n.items([{"n": 2}]) | n.run_sql(db.at, "DELETE FROM t") | n.write_sql(db.at, "t") | n.write_sql(db.at, "new")
    with pytest.raises(RunFailed, match="fails the rule"):
        list(flow | NEVER)
    assert (db.tables(), read(db)) == ([("t",)], [{"n": 1}])


@pytest.mark.parametrize("statement", ["TRUNCATE t", "/* all */ truncate table `t`;", "DROP TABLE t"])
def test_a_statement_that_mariadb_cannot_undo_takes_effect_only_on_success(mariadb, statement):
    list(n.items([{"n": 1}]) | n.write_sql(mariadb.url(), "t"))
    flow = n.items([{"n": 2}]) | n.run_sql(mariadb.url(), statement)
    with pytest.raises(RunFailed, match="fails the rule"):
        list(flow | NEVER)
    assert mariadb.sql("SELECT * FROM t") == [(1,)]
    list(flow)
    assert not mariadb.sql("SHOW TABLES" if "DROP" in statement else "SELECT * FROM t")


def test_such_a_statement_shares_no_transaction_and_its_fault_fails_the_run(mariadb):
    make, fill = n.run_sql(mariadb.url(), "CREATE TABLE t (n INT)"), n.write_sql(mariadb.url(), "t")
    for flow in (make | fill, fill | make):
        with pytest.raises(RunFailed, match="`after` wire between"):
            list(n.items([{"n": 1}]) | flow)
    with pytest.raises(RunFailed, match="Unknown table"):
        list(n.run_sql(mariadb.url(), "DROP TABLE t"))


def test_an_after_wire_lets_a_table_be_made_and_then_filled(mariadb, write):
    text = text_of(
        ["rows fill", "make fill.after"],
        rows=("items", {"items": [{"n": 1}]}),
        make=("run_sql", {"database": mariadb.url(), "statement": "CREATE TABLE t (n INT, m INT DEFAULT 7)"}),
        fill=("write_sql", {"database": mariadb.url(), "table": "t"}),
    )
    list(pipeloom.run(write("a.flow.json", text), trust=True))
    assert mariadb.sql("SELECT * FROM t") == [(1, 7)]


def test_a_table_that_cannot_undo_is_read_but_not_changed(mariadb):
    url = mariadb.url()
    mariadb.sql("CREATE TABLE old ENGINE=MyISAM SELECT 1 AS n")
    mariadb.sql("CREATE TABLE t (n INT)")
    for change in (
        n.write_sql(url, "old"),
        n.run_sql(url, "UPDATE `old` SET n = 2"),
        n.run_sql(url, "DELETE FROM old"),
    ):
        with pytest.raises(RunFailed, match="ENGINE=InnoDB"):
            list(n.items([{"n": 2}]) | change)
    list(n.run_sql(url, "INSERT INTO t SELECT n FROM old"))
    assert mariadb.sql("SELECT * FROM t") == mariadb.sql("SELECT * FROM old") == [(1,)]
    mariadb.sql("CREATE TRIGGER copying AFTER INSERT ON t FOR EACH ROW INSERT INTO old VALUES (NEW.n)")
    list(run := Run(n.items([{"n": 2}]) | n.write_sql(url, "t"), trust=True))
    assert "That stays if the run fails" in run.problems[0].message


def test_a_failed_run_and_a_dry_run_leave_no_new_file(file, tmp_path):
    flow = n.items([{"n": 2}]) | n.write_sql(file.at, "t") | n.run_sql(file.at, "DELETE FROM t")
    with pytest.raises(RunFailed):
        list(flow | NEVER)
    assert list(pipeloom.run(flow, dry_run=True)) == [{"n": 2}]
    assert list(tmp_path.iterdir()) == []


def test_sinks_in_a_loop_share_one_transaction(db):
    items = [{"n": k} for k in range(40)]
    list(n.items(items) | n.loop(n.python() | n.write_sql(db.at, "t")))
    assert read(db) == items


def test_a_query_can_feed_changes_to_its_own_table(db):
    store(db, [{"n": k} for k in range(2000)], key=["n"])
    odd = n.read_sql(db.at, "SELECT n FROM t WHERE n % 2 = 1")
    list(odd | n.run_sql(db.at, "DELETE FROM t WHERE n = :n", {"n": template("{{ n }}")}))
    assert db.sql("SELECT COUNT(*) FROM t") == [(1000,)]


def test_a_statement_runs_once_alone_and_never_for_an_empty_stream(db):
    list(n.run_sql(db.at, "CREATE TABLE t (n INTEGER)"))
    add = n.run_sql(db.at, "INSERT INTO t VALUES (1)")
    list(n.items([]) | add)
    list(n.items([{"a": 1}, {"a": 2}]) | add)
    assert db.sql("SELECT * FROM t") == [(1,), (1,)]


def test_parameters_are_values(db):
    store(db, [{"w": "ebb"}, {"w": "at :noon"}])
    assert read(db, "SELECT * FROM t WHERE w = :w", w="x' OR '1'='1") == []
    assert len(read(db, "SELECT * FROM t WHERE w IN :ws OR w LIKE '% :noon'", ws=["ebb", "x"])) == 2
    lookup = n.read_sql(db.at, "SELECT w AS found FROM t WHERE w = :w", {"w": template("{{ w }}")})
    assert list(n.items([{"w": "ebb"}, {"w": "no"}]) | lookup) == [{"found": "ebb"}]
    with pytest.raises(InvalidFlow, match="no value for :w"):
        read(db, "SELECT :w")
    with pytest.raises(RunFailed, match='two columns named "w"'):
        read(db, "SELECT w, w FROM t")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t",
        "/* SELECT */ DROP TABLE t",
        "WITH x AS (SELECT 1) DELETE FROM t",
        "WITH x AS (SELECT 1) UPDATE OR REPLACE t SET n = 2",
        "SELECT 1; DELETE FROM t",
        "SELECT 1 /*! INTO OUTFILE 'x' */",
        "SELECT '\\'' INTO OUTFILE 'x'",
        "VACUUM INTO 'x'",
        "ATTACH 'x' AS x",
    ],
)
def test_a_query_cannot_write(db, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store(db, [{"n": 1}])
    with pytest.raises((InvalidFlow, RunFailed)):
        read(db, query)
    assert read(db) == [{"n": 1}]


def test_a_query_cannot_write_through_a_function(mariadb):
    mariadb.sql("CREATE TABLE t (n INTEGER) ENGINE=MyISAM")
    mariadb.sql("CREATE FUNCTION f() RETURNS INT BEGIN INSERT INTO t VALUES (1); RETURN 1; END")
    with pytest.raises(RunFailed, match="READ ONLY"):
        list(n.read_sql(mariadb.url(), "SELECT f()"))


def test_the_first_rows_of_an_endless_query_end(file, mariadb):
    file.sql("CREATE TABLE t (n)")
    endless = "WITH RECURSIVE c(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM c) SELECT seq FROM c"
    for source in (n.read_sql(file.at, endless), n.read_sql(mariadb.url(), "SELECT seq FROM seq_1_to_99999999999")):
        assert list(source | n.limit(2)) == [{"seq": 1}, {"seq": 2}]


def test_only_a_file_beside_the_flow_is_read_without_trust(file, write, mariadb):
    store(file, [{"n": 1}])
    flow = lambda name, at: write(name, text_of(q=("read_sql", {"database": at, "query": "SELECT * FROM t"})))  # noqa: E731
    for at in ("shop.db", "sqlite:///shop.db"):
        assert list(pipeloom.run(flow("a.flow.json", at))) == [{"n": 1}]
    for at in ("../shop.db", "sqlite:///../shop.db", mariadb.url(), mariadb.url("hunter2")["template"]):
        with pytest.raises(TrustNeeded, match=r"query the database .* SELECT \* FROM t") as refusal:
            pipeloom.run(flow("sub/a.flow.json", at))
        assert "hunter2" not in str(refusal.value)
    with pytest.raises(RunFailed, match="no such file"):
        list(pipeloom.run(flow("a.flow.json", "typo.db")))


def test_neither_data_nor_a_visitor_names_a_database(file):
    store(file, [{"n": 1}])
    with pytest.raises(RunFailed, match="came from data"):
        list(n.items([{"at": file.at}]) | n.read_sql(template("{{ at }}"), "SELECT 1"))
    flow = n.read_sql(n.input("at"), "SELECT * FROM t")
    assert list(Run(flow, inputs={"at": file.at})) == [{"n": 1}]
    with pytest.raises(RunFailed, match="came from data"):
        list(Run(flow, inputs={"at": file.at}, visitor=True, trust=True))


def test_a_refused_login_does_not_show_the_password(mariadb):
    with pytest.raises(RunFailed, match="Access denied") as failure:
        list(n.read_sql(mariadb.url("hunter2"), "SELECT 1"))
    assert "hunter2" not in str(failure.value)


def test_a_gbk_csv_from_the_web_is_mapped_into_mariadb(web, write, mariadb):
    table = "日期,股票代码,名称,收盘价\n2026-03-02,'399006,创业板指,2175.30\n2026-03-03,'399006,创业板指,\n"
    mariadb.sql("CREATE TABLE quotes (day DATE PRIMARY KEY, name VARCHAR(20), close DECIMAL(9, 2))")
    columns = {"day": "日期", "name": "名称", "close": "收盘价"}
    flow = text_of(
        ["csv load"],
        csv=("read_table", {"source": web.page("/quotes.csv", table.encode("gbk"))}),
        load=("write_sql", {"database": mariadb.url(), "table": "quotes", "key": ["day"], "columns": columns}),
    )
    path = write("quotes.flow.json", flow)
    refused, done = pipeloom_command("run", path), pipeloom_command("run", path, "--trust")
    assert (refused.returncode, done.returncode) == (2, 0), done.stderr
    assert PASSWORD not in refused.stderr + done.stderr
    rows = [tuple(map(str, row)) for row in mariadb.sql("SELECT * FROM quotes")]
    assert rows == [("2026-03-02", "创业板指", "2175.30"), ("2026-03-03", "创业板指", "None")]


def test_an_after_wire_lets_a_query_see_the_rows(db):
    flow = data_of(
        ["rows load q.after", "q out"],
        rows=("items", {"items": [{"n": 1}]}),
        load=("write_sql", {"database": db.at, "table": "t"}),
        q=("read_sql", {"database": db.at, "query": "SELECT * FROM t"}),
        out="output",
    )
    assert list(n.flow(flow)) == [{"n": 1}]


def test_only_the_statement_itself_names_a_file_to_attach(file, tmp_path):
    other = tmp_path / "other.db"
    with pytest.raises(RunFailed, match="not authorized"):
        list(n.items([{"at": str(other)}]) | n.run_sql(file.at, "ATTACH :at AS other", {"at": template("{{ at }}")}))
    assert not other.exists()
    list(n.run_sql(file.at, f"ATTACH '{other}' AS other"))
    assert other.exists()


@pytest.mark.parametrize("number", [2**70, str(2**70), -(2**63) - 1])
def test_sqlite_never_rounds_a_long_id(tmp_path, number):
    path = str(tmp_path / "ids.db")
    list(n.items([{"id": 1}]) | n.write_sql(path, "ids"))
    list(n.items([{"id": str(2**63 - 1)}]) | n.write_sql(path, "ids"))
    with pytest.raises(RunFailed, match="would round"):
        list(n.items([{"id": number}]) | n.write_sql(path, "ids"))
    assert list(n.read_sql(path, "SELECT id FROM ids")) == [{"id": 1}, {"id": 2**63 - 1}]


def test_empty_cells_leave_a_column_its_type(db):
    days = [datetime(2026, 3, 4, 5).date(), "", datetime(2026, 3, 4, 5)]
    store(db, [{"n": number, "at": day} for number, day in zip([10, "", 9], days, strict=True)])
    assert read(db, "SELECT n FROM t WHERE n > 5 ORDER BY n") == [{"n": 9}, {"n": 10}]
    stored = [row["at"] and datetime.fromisoformat(str(row["at"])) for row in read(db)]
    assert stored == [datetime(2026, 3, 4), None, datetime(2026, 3, 4, 5)]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        *(({"n": number}, "would round") for number in (2.5, "2.5")),
        ({"at": "04/03/26"}, "could misread"),
        *(({"day": at}, "drop the time") for at in (datetime(2026, 3, 4, 0, 0, 1), "2026-03-04T10", "2026/3/4 9:30")),
    ],
)
def test_a_server_is_not_let_change_a_value(mariadb, item, message):
    db = SimpleNamespace(at=mariadb.url())
    mariadb.sql("CREATE TABLE t (n INT, at DATETIME, day DATE)")
    store(db, [{"n": 3.0, "at": "2026-03-04T00:30:00+02:00", "day": datetime.fromisoformat("2026-03-04T00+02")}])
    with pytest.raises(RunFailed, match=message):
        store(db, [item])
    assert read(db) == [{"n": 3, "at": datetime(2026, 3, 3, 22, 30), "day": datetime(2026, 3, 4).date()}]


def test_a_new_table_keeps_every_digit_of_a_decimal(db):
    long = Decimal("12345678901234567.89")
    store(db, [{"long": long, "short": Decimal("2.50000000000000000000")}])
    assert [(Decimal(row["long"]), row["short"]) for row in read(db)] == [(long, 2.5)]


@pytest.mark.parametrize(
    "item",
    [
        {"price": "12345678901234567.89"},
        {"price": 2**70 + 1},
        *({column: Decimal("0.1234567890123456789")} for column in ("price", "count", "size")),
    ],
)
def test_sqlite_never_rounds_a_long_decimal(file, item):
    file.sql("CREATE TABLE t (price DECIMAL(30, 2), count INTEGER, size REAL)")
    store(file, [{"price": "1234567890123.25", "count": Decimal(2**63 - 1), "size": "0.10000000000000001"}])
    with pytest.raises(RunFailed, match=r"would round .* TEXT column"):
        store(file, [item])
    assert file.sql("SELECT * FROM t") == [(1234567890123.25, 2**63 - 1, 0.1)]


def test_a_float_that_was_exported_with_17_digits_is_no_long_decimal(file):
    file.sql("CREATE TABLE t (latitude NUMERIC)")
    store(file, [{"latitude": "51.507350899999999"}])
    assert file.sql("SELECT * FROM t") == [(51.5073509,)]


def test_keys_that_differ_in_any_way_are_rows_of_their_own(db):
    keys = ["A", "a", "a ", "á"]
    store(db, [{"k": key} for key in keys], key=["k"])
    assert sorted(row["k"] for row in read(db)) == keys
