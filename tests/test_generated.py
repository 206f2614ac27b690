import json

import pytest
import yaml
from jsonschema import Draft7Validator

from tools import generate


@pytest.mark.parametrize("name", generate.FILES)
def test_it_is_up_to_date(project, name):
    is_current = (project / name).read_text(encoding="utf-8") == generate.FILES[name]()
    assert is_current, "run `make generate`"


def test_the_schema_works_in_an_ordinary_validator(project, cli):
    schema = json.loads(cli("schema").stdout)
    Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schema)
    spec = yaml.safe_load((project / "specs/vgg16.yaml").read_text())
    assert validator.is_valid(spec)
    spec["model"]["layers"].append({"Dense": {"unit": 3}})
    assert not validator.is_valid(spec)
    assert schema["definitions"]["layer.Dense"]["description"]
