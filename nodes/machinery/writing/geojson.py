"""Items as a GeoJSON feature collection."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from pipeloom.engine import About, Item, PipeloomError, as_text, shorten
from pipeloom.nodes.machinery.writing.json_text import write_array

LATITUDES = ("latitude", "lat", "geo:lat", "icbm:latitude")
LONGITUDES = ("longitude", "lon", "lng", "long", "geo:long", "geo:lon", "icbm:longitude")
PAIRS = ("georss:point", "gml:pos", "geo:lat_long", "latlon", "latlng")
PATHS = {"georss:line": "LineString", "georss:polygon": "Polygon"}
HOLDERS = (
    *("geo:point", "georss:where", "gml:point", "location", "y:location", "geo", "position"),
    *("coordinates", "coord", "coords", "address", "geometry"),
)
DEGREES = re.compile(r"([-+]?\d*\.?\d+(?:e-?\d+)?)\s*°?\s*([nsew]?)")

Geometry = dict[str, Any]


def write_geojson(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    out.write(b'{"type":"FeatureCollection","features":')
    write_array(_features(items), out)
    out.write(b"}\n")


def _features(items: Iterable[Item]) -> Iterator[Item]:
    """An item with no place is kept, as a feature whose geometry is null."""
    item, located = None, False
    for item in items:
        feature = _feature(item)
        located = located or feature["geometry"] is not None
        yield feature
    if item is not None and not located:
        raise PipeloomError(
            "no item has a place to put on a map. GeoJSON needs the fields latitude and longitude in degrees "
            f"(or lat and lon, georss:point, geometry), and the last item has: {', '.join(map(str, item))}"
        )


def _feature(item: Item) -> Item:
    geometry = item.get("geometry")
    if item.get("type") == "Feature" and "geometry" in item:
        own: Item = {key: item[key] for key in ("type", "id", "bbox", "geometry") if key in item}
        added = {key: value for key, value in item.items() if key not in own and key != "properties"}
        return {**own, "properties": {**(item.get("properties") or {}), **added}}
    if _is_geometry(geometry):
        item = {key: value for key, value in item.items() if key != "geometry"}
    else:
        geometry = _place(item)
    return {"type": "Feature", "geometry": geometry, "properties": item}


def _is_geometry(value: Any) -> bool:
    return isinstance(value, dict) and "type" in value and ("coordinates" in value or "geometries" in value)


def _place(holder: Item) -> Geometry | None:
    if _is_geometry(holder):
        return {key: holder[key] for key in ("type", "coordinates", "geometries") if key in holder}
    fields = {str(key).lower(): value for key, value in holder.items() if value is not None}
    latitude, longitude = (next((fields[n] for n in names if n in fields), None) for names in (LATITUDES, LONGITUDES))
    if position := _position(latitude, longitude):
        return {"type": "Point", "coordinates": position}
    unread = [f"{latitude}, {longitude}"] if as_text(latitude).strip() and as_text(longitude).strip() else []
    unread += [as_text(fields[name]) for name in (*PAIRS, *PATHS) if name in fields]
    for name in PAIRS:
        if name in fields and len(positions := _positions(fields[name])) == 1:
            return {"type": "Point", "coordinates": positions[0]}
    for name, kind in PATHS.items():
        if name in fields and len(positions := _positions(fields[name])) > 1:
            return {"type": kind, "coordinates": [positions] if kind == "Polygon" else positions}
    inner = (fields.get(name) for name in HOLDERS)
    place = next(filter(None, (_place(value) for value in inner if isinstance(value, dict))), None)
    for text in () if place else unread:
        if any(map(str.isdigit, text)):  # "n/a" only says that there is no place
            raise PipeloomError(
                f"{shorten(text)} is no place on a map: GeoJSON needs a latitude within 90 and then a longitude "
                "within 180, in decimal degrees. Correct the item, or filter it out"
            )
    return place


def _positions(value: Any) -> list[list[float]]:
    """Reads "latitude longitude latitude longitude...", as GeoRSS writes it."""
    numbers = as_text(value).replace(",", " ").split()
    positions = [_position(*pair) for pair in zip(numbers[::2], numbers[1::2], strict=False)]
    return list(filter(None, positions)) if all(positions) and len(numbers) % 2 == 0 else []


def _position(latitude: Any, longitude: Any) -> list[float] | None:
    north, east = _degrees(latitude), _degrees(longitude)
    return None if north is None or east is None or abs(north) > 90 or abs(east) > 180 else [east, north]


def _degrees(value: Any) -> float | None:
    match = DEGREES.fullmatch(as_text(value).strip().lower().replace(",", ".").replace("−", "-"))
    if not match:
        return None
    return -abs(float(match[1])) if match[2] in ("s", "w") else float(match[1])
