"""The table job, to JSON Lines in memory. Each library uses its own writer, and every field must agree."""

import json
from io import BytesIO

import petl

import pipeloom
from pipeloom.engine.about import About
from pipeloom.nodes.machinery.writing.formats import write


def with_pipeloom():
    write("jsonl", pipeloom.run("job.flow.json", trust=True), out := BytesIO(), About())
    return out.getvalue()


def with_petl():
    rows = (
        petl.fromcsv("orders.csv", encoding="utf-8")
        .select("status", lambda status: "open" in status.lower())
        .rename("city", "place")
        .sub("code", r"(\w)-(\d+)", r"\2/\1")
        .addfield("number", lambda row: float(row["amount"]))
        .sort("number")
        .cutout("number")
    )
    rows.tojson(out := petl.MemorySource(), lines=True)
    return out.getvalue()


def essence(result):
    return list(map(json.loads, result.splitlines()))


GOAL = 3
CONTENDERS = {"Pipeloom": with_pipeloom, "petl": with_petl}
