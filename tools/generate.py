"""Write the generated files: `python -m tools.generate`. A test fails if one of them is out of date."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import kinds_page, rules_page
from tools.keras_signatures import read_signatures

ROOT = Path(__file__).parent.parent
SIGNATURES = "specc/catalogue/keras.json"


def signatures_text() -> str:
    """One line for each kind, so that a new Keras gives a readable diff."""

    def family(kinds: dict[str, object] | list[str]) -> str:
        if isinstance(kinds, list):
            return json.dumps(kinds)
        return (
            "{\n"
            + ",\n".join(f"{json.dumps(name)}: {json.dumps(kind)}" for name, kind in kinds.items())
            + "\n}"
        )

    families = (f"{json.dumps(name)}: {family(kinds)}" for name, kinds in read_signatures().items())
    return "{\n" + ",\n".join(families) + "\n}\n"


def schema_text() -> str:
    from specc.catalogue import schema

    return schema.schema_text()


FILES: dict[str, Callable[[], str]] = {
    SIGNATURES: signatures_text,
    "schemas/spec.schema.json": schema_text,
    "docs/kinds.md": kinds_page.text,
    "docs/rules.md": rules_page.text,
}


def main() -> None:
    signatures = signatures_text()
    if signatures != (ROOT / SIGNATURES).read_text():
        (ROOT / SIGNATURES).write_text(signatures)
        # The other files are made from the catalogue, which this process may have read already.
        sys.exit(subprocess.call([sys.executable, "-m", "tools.generate"], cwd=ROOT))
    for folder in rules_page.folders():
        (folder / "expected.txt").write_text(rules_page.output_of(folder, "bad.yaml"), encoding="utf-8")
    for name, text in FILES.items():
        (ROOT / name).write_text(text(), encoding="utf-8")


if __name__ == "__main__":
    main()
