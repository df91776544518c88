"""The table job as a plain script."""

import csv
import json
import re
import sys

CODE = re.compile(r"(\w)-(\d+)")

with open("orders.csv", encoding="utf-8", newline="") as file:
    rows = [row for row in csv.DictReader(file) if "open" in row["status"].lower()]
for row in rows:
    row["place"] = row.pop("city")
    row["code"] = CODE.sub(r"\2/\1", row["code"])
rows.sort(key=lambda row: float(row["amount"]))
sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
