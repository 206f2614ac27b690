"""The Python files of `--code`: the only way that code gets in."""

import linecache
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from specc.diagnostics import Position, error, first_sentence, suggest
from specc.diagnostics.foreign import line_of_code
from specc.spec import Kind


class Code:
    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        """Runs each file."""
        self.files = tuple(map(Path, files))
        self.objects: dict[str, Any] = {}  # classes and functions by name, as Keras's `custom_objects`
        for path in self.files:
            module = self._run(path)
            self.objects |= {
                name: value
                for name, value in vars(module).items()
                if callable(value) and not name.startswith("_") and not _is_from_keras(value)
            }

    def find(self, kind: Kind) -> Any:
        name = kind.name.removeprefix("code.")
        if not self.files:
            advice = "no Python runs without the flag: add `--code FILE.py` for the file that defines it"
            raise error("missing-code", f"`{kind.name}` needs `--code`", kind.position, advice)
        if name not in self.objects:
            advice = suggest(name, self.objects, "its classes and functions")
            raise error("missing-code", f"no `--code` file defines `{name}`", kind.position, advice)
        return self.objects[name]

    def line_of(self, failure: BaseException) -> Position | None:
        return line_of_code(failure, self.files)

    def _run(self, path: Path) -> ModuleType:
        file = path.resolve()
        # A file named `keras.py` must not take the place of that module.
        module = sys.modules[f"specc_code_{file.stem}"] = ModuleType(f"specc_code_{file.stem}")
        module.__file__ = str(file)
        source = file.read_bytes()
        sys.path.append(str(file.parent))  # for the modules beside it
        linecache.checkcache(str(file))
        try:
            exec(compile(source, str(file), "exec"), vars(module))
        except Exception as failure:
            message = f"{type(failure).__name__}: {first_sentence(failure)}"
            position = self.line_of(failure) or Position(str(path))
            raise error("code-failed", message, position, "fix this line of the --code file") from failure
        return module


def _is_from_keras(value: Any) -> bool:
    """`from keras.layers import Dense` is not a custom object, and would shadow Keras 2's class."""
    return str(getattr(value, "__module__", "")).startswith("keras.")
