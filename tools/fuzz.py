"""Fuzz the spec and expression parsers. Anything but a diagnostic is a finding.

pip install atheris; mkdir corpus; python -m tools.fuzz corpus specs -max_total_time=300
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["specc"]):
    from specc.diagnostics import SpeccError
    from specc.expr import evaluate, parse
    from specc.spec import document, loads, to_yaml


def try_one(data: bytes) -> None:
    text = data.decode(errors="ignore")
    try:
        to_yaml(document(loads(text, "spec.yaml")))
    except SpeccError as failure:
        str(failure)
    with suppress(SpeccError):
        evaluate(parse(text.rpartition("Lambda: ")[2].partition("\n")[0].replace("$", "")), {"x": 2}, {})


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
