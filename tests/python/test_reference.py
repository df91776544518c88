import json
import runpy
from pathlib import Path

import jsonschema
import pytest

from pipeloom.examples import examples
from pipeloom.reference.schema import flow_schema
from tests.flows import data_of


def test_generated_files_are_current():
    generated = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "generate.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run scripts/generate.py"


def test_the_schema_accepts_the_examples_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(flow_schema())
    validator.check_schema(validator.schema)
    for path in examples().values():
        validator.validate(json.loads(path.read_bytes()))
    for settings in ({"cont": 1}, {"count": "many"}):
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(data_of(a=("limit", settings)))
