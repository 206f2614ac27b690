"""A comment that silences a warning on its line: `# specc: ignore[unused-layer]`."""

import re
from collections.abc import Iterable, Iterator

from specc.diagnostics.records import Diagnostic

_COMMENT = re.compile(r"#\s*specc:\s*ignore(?:\[([^\]]*)\])?")


def without_silenced(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """An error cannot be silenced."""
    for found in diagnostics:
        comment = _COMMENT.search(found.position.text) if found.position else None
        named = comment and (comment[1] is None or found.code in re.split(r"[\s,]+", comment[1]))
        if found.severity == "error" or not named:
            yield found
