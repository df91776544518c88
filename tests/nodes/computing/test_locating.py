import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import value_of


@pytest.mark.parametrize(
    ("place", "by", "expected"),
    [
        ("uk", "name", {"country": "United Kingdom", "capital": "London", "currency": "GBP"}),
        ("Cote d'Ivoire", "name", {"code": "CI"}),
        ("the netherlands", "name", {"code3": "NLD", "region": "Europe"}),
        ("DEU", "name", {"lat": 51, "lon": 9}),
        ("gbp", "currency", {"country": "United Kingdom", "currency_symbol": "£"}),
        ("EUR", "currency", {"country": None, "currency_name": "Euro"}),
        ("33.87° S, 151.21° E", "coordinates", {"code": "AU", "lat": -33.87}),
        ("59,91; 10,75", "coordinates", {"code": "NO"}),
        ({"latitude": 1.35, "lng": 103.82}, "coordinates", {"code": "SG"}),
        ([30, -40], "coordinates", {"country": None}),
    ],
)
def test_looking_up(place, by, expected):
    found = value_of(n.look_up_country(place, by=by))
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("place", "by", "message"),
    [
        ("Germny", "name", 'Did you mean "Germany"'),
        ("ZZZ", "currency", "no currency"),
        ("95, 0", "coordinates", "no lat"),
    ],
)
def test_an_unknown_place_is_an_error(place, by, message):
    with pytest.raises(RunFailed, match=message):
        list(n.look_up_country(place, by=by))


def test_not_applicable_is_not_namibia():
    with pytest.raises(RunFailed, match="there is no country"):
        list(n.look_up_country("n/a"))
