"""Both kinds of store behave alike."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from http import HTTPStatus
from zoneinfo import ZoneInfo

import pytest

from pipeloom import PipeloomError
from pipeloom.engine.addresses import Named
from pipeloom.engine.services.store import open_store
from pipeloom.engine.state import redis_tables, sqlite_tables
from pipeloom.engine.state.encoding import decode, encode
from tests.flows import pipeloom_command


def test_tables_agree_with_dictionaries(store):
    tables, chance = store.tables, random.Random(6)
    models = {name: {} for name in ("t a", "t [*", "t é", "u")}

    def some():
        return chance.choice([b"", b"\0", b"a", b"ab", b"\xff"])

    for _ in range(600):
        name = chance.choice(list(models))
        model, entries = models[name], {some(): some() for _ in range(chance.randrange(3))}
        match chance.choice(["put", "put", "add", "swap", "swap", "below", "drop"]):
            case "put":
                tables.put(name, entries, remove=[gone := some()])
                model.pop(gone, None)
                model |= entries
            case "add":
                assert tables.add(name, entries) == {key: model.setdefault(key, entries[key]) for key in entries}
            case "swap":
                key, old, new = some(), chance.choice([None, some()]), chance.choice([None, some()])
                assert tables.swap(name, key, old, new) == (model.get(key) == old)
                if model.get(key) == old:
                    model.pop(key, None) if new is None else model.update({key: new})
            case "below":
                tables.remove_below(name, least := some())
                models[name] = {key: value for key, value in model.items() if value >= least}
            case "drop":
                tables.drop(name)
                model.clear()
        assert tables.keys(name) == sorted(models[name])
        assert tables.get(name, [b"absent", *models[name]]) == models[name]
        for prefix in ("t ", "t [*"):
            assert tables.sizes(prefix) == {k: len(v) for k, v in models.items() if v and k.startswith(prefix)}


def test_one_of_many_callers_gets_each_claim(url):
    def claims(_):
        with closing(open_store(url)) as store:
            return [minute for minute in range(30) if store.tables.swap("claims", bytes([minute]), None, b"mine")]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(minute for won in pool.map(claims, range(4)) for minute in won) == list(range(30))


def test_values_are_shared_and_trust_is_not(redis_url, monkeypatch, tmp_path):
    with closing(open_store(redis_url)) as store:
        store.tables.put("values", {b"last": b"\xff"}), store.grant("/a", {"x"})
    monkeypatch.setenv("PIPELOOM_HOME", str(tmp_path))
    with closing(open_store(redis_url)) as store:
        assert (store.tables.get("values", [b"last", b"other"]), store.grants("/a")) == ({b"last": b"\xff"}, None)


@pytest.mark.parametrize("address", ["unix://:hunter2@{}/none", "redis://:hunter2@x:port", "amqp://:hunter2@x"])
def test_a_wrong_url_is_explained_without_its_password(address, tmp_path):
    with pytest.raises(PipeloomError, match=r"(?i)redis") as caught:
        open_store(address.format(tmp_path)).tables.keys("x")
    assert "hunter2" not in str(caught.value)


def test_stored_items_keep_their_types_and_data_cannot_pose_as_one():
    item = {
        "times": [datetime(2026, 3, 1, tzinfo=UTC), date(2026, 3, 1), timedelta(minutes=2)],
        "others": [Decimal("1.10"), b"\0", "\ud800", 10**30, None, {1: "one"}],
        "fetched": {"$pipeloom": "date", "value": "2026-03-01"},
    }
    assert decode(encode(item)) == item
    with pytest.raises(PipeloomError, match="type object cannot be stored"):
        encode({"x": object()})


def test_an_older_redis_is_upgraded_once_and_a_newer_one_refused(redis_url, monkeypatch):
    with closing(open_store(redis_url)) as old:
        old.tables.put("t", {b"count": b"1"})
        with monkeypatch.context() as newer:
            step = "redis.call('hincrby', 'pipeloom:table:t', 'count', 1)"
            newer.setattr(redis_tables, "MIGRATIONS", [*redis_tables.MIGRATIONS, step])
            for _ in range(2):
                with closing(open_store(redis_url)) as new:
                    assert new.tables.get("t", [b"count"]) == {b"count": b"2"}
        with pytest.raises(PipeloomError, match="written by a newer Pipeloom"), old.tables.presence():
            pass
    for command in (["runs"], ["worker", "--until-empty"]):
        done = pipeloom_command(*command, "--queue", redis_url, timeout=60)
        assert done.returncode == 1 and "Upgrade Pipeloom" in done.stderr


def test_both_stores_have_had_the_same_changes():
    assert len(redis_tables.MIGRATIONS) == len(sqlite_tables.MIGRATIONS)


def test_a_stored_date_keeps_the_name_of_its_zone():
    zones = [ZoneInfo("Europe/Berlin"), ZoneInfo("Europe/London"), timezone(timedelta(hours=1)), UTC, None]
    dates = [datetime(2026, 1, 5, 9, tzinfo=zone) for zone in zones]
    assert decode(encode(dates)) == dates
    assert [date.tzname() for date in decode(encode(dates))] == ["CET", "GMT", "UTC+01:00", "UTC", None]


def test_subclasses_and_numbers_that_json_lacks_are_stored_by_value():
    item = {Named("key"): [Named("text"), HTTPStatus.OK, 10**30, True, float("-inf"), float("nan")]}
    assert repr(decode(encode(item))) == repr({"key": ["text", 200, 10**30, True, float("-inf"), float("nan")]})
