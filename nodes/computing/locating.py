"""The node that looks up countries."""

from typing import Annotated, Any, Literal

from pipeloom.engine import VALUES, Item, Setting, as_text, node
from pipeloom.nodes.machinery.values.comparing import is_blank


@node.value(
    group=VALUES, summary="by {by}", icon="map-pin", keywords="geolocate location geocode coordinates currency place"
)
def look_up_country(
    place: Annotated[Any, Setting("A country's name or code, a currency's code, or latitude and longitude")],
    *,
    by: Annotated[
        Literal["name", "currency", "coordinates"], Setting("What the place is given as", label="Look up by")
    ] = "name",
    language: Annotated[str, Setting("The language of the country's and the currency's name", example="de")] = "en",
) -> Item | None:
    """Look up a country, offline: its name, codes, capital, region, centre and currency.

    A currency also gives the `countries` that use it. Coordinates also give their time `zone`, and at sea no country.
    They are placed by the borders of time zones, so a point close to a border may fall on the wrong side.

    >>> found = next(iter(n.look_up_country("48.86, 2.35", by="coordinates")))["value"]
    >>> found["country"], found["currency"], found["zone"]
    ('France', 'EUR', 'Europe/Paris')
    """
    from pipeloom.nodes.machinery.values import countries

    if is_blank(place):
        return None
    if by == "coordinates":
        return countries.by_point(place, language)
    return dict((countries.by_name if by == "name" else countries.by_currency)(as_text(place), language))
