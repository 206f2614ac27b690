"""The text of a model file as plain data. Python's tags are read as data: nothing is imported or run."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import yaml

from specc.diagnostics import Position, SpeccError, error

MOST_BYTES = 32 * 2**20
MOST_VALUES = 2_000_000  # once aliases are written out
MOST_DEPTH = 100

_PYTHON = "tag:yaml.org,2002:python/"
_SAVE_AGAIN = "if the file was cut short or edited, copy or save it again"


def parse(text: str, file: str) -> Any:
    if len(text) > MOST_BYTES:
        raise too_large(f"{MOST_BYTES >> 20} MiB of text", file)
    document = _parse_once(text, file)
    # `json.dump(model.to_json(), file)` is a common slip, and leaves the model's text inside a string.
    return _parse_once(document, file) if isinstance(document, str) else document


def dump_yaml(document: Any) -> str:
    # Sorted, as Keras had it: `keras_version` comes last, which is how a file that was cut short is known.
    return yaml.dump(document, Dumper=_Dumper, default_flow_style=None, width=110)


def too_large(limit: str, file: str) -> SpeccError:
    advice = "no model that Keras saved comes near this limit; check that it is the right file"
    return error("model-limit", f"the model file holds more than {limit}", Position(file), advice)


def _parse_once(text: str, file: str) -> Any:
    text = text.removeprefix("\ufeff")
    try:
        if re.match(r'\s*\{\s*"', text):
            _check_json_depth(text, file)
            return json.loads(text)
        text = _last_dump(text)
        _check_size(text, file)
        return [None, *yaml.load_all(text, _Loader)][-1]
    except json.JSONDecodeError as failure:
        place = _position(file, text, failure.lineno - 1, failure.colno - 1)
        raise error("model-file", f"this is not valid JSON: {failure.msg}", place, _SAVE_AGAIN) from None
    except _ForeignTag as failure:
        place = _position(file, text, failure.mark.line, failure.mark.column)
        advice = "specc runs nothing from a model file: write the plain value in its place"
        raise error("model-tag", f"the tag `{failure.tag}` is not one of plain data", place, advice) from None
    except yaml.MarkedYAMLError as failure:
        mark = failure.problem_mark
        place = _position(file, text, mark.line, mark.column) if mark else Position(file)
        raise error("model-file", f"this is not valid YAML: {failure.problem}", place, _SAVE_AGAIN) from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError) as failure:
        raise error("model-file", f"a value cannot be read: {failure}", Position(file), _SAVE_AGAIN) from None


def _position(file: str, text: str, line: int, column: int) -> Position:
    return Position(file, line + 1, column + 1, text="".join(text.split("\n")[line : line + 1]).rstrip())


def _last_dump(text: str) -> str:
    """A file opened for appending holds several dumps. Keras read the last; lines keep their numbers."""
    first = re.match(r"(backend|class_name):", text)
    start = text.rfind(f"\n{first[0]}") + 1 if first else 0
    return "\n" * text.count("\n", 0, start) + text[start:]


def _check_json_depth(text: str, file: str) -> None:
    """The parser recurses in C, where too deep a stack ends the process."""
    brackets = re.sub(r'"(?:[^"\\]|\\.)*+"?|[^][{}"]+', "", text)
    if any(depth > MOST_DEPTH for depth in accumulate(1 if sign in "[{" else -1 for sign in brackets)):
        raise too_large(f"{MOST_DEPTH} levels of nesting", file)


def _check_size(text: str, file: str) -> None:
    """Count from the parser's events, before anything is built or an alias is followed."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MOST_VALUES  # until it is closed, an alias to it is endless
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) // 16
        total += 1 + (sizes.get(event.anchor, 0) if isinstance(event, yaml.AliasEvent) else 0)
        if total > MOST_VALUES:
            raise too_large(f"{MOST_VALUES:,} values, once its aliases are written out", file)
        if len(opened) > MOST_DEPTH:
            raise too_large(f"{MOST_DEPTH} levels of nesting", file)


@dataclass
class _ForeignTag(Exception):
    tag: str
    mark: Any


def _number_type(arguments: list[Any], state: Any) -> np.dtype:
    if not re.fullmatch(r"[biuf][1248]", arguments[0]):
        raise ValueError(f"an array of type {arguments[0]!r} does not hold plain numbers")
    return np.dtype(arguments[0]).newbyteorder(">" if state and state[1] == ">" else "<")


def _numbers(data: str | bytes, dtype: Any) -> np.ndarray:
    if not isinstance(dtype, np.dtype):
        raise ValueError("an array has no type")
    return np.frombuffer(data.encode() if isinstance(data, str) else data, dtype)  # Python 2 wrote text


def _array(arguments: list[Any], state: Any) -> Any:
    _, shape, dtype, fortran, data = state
    if np.prod([size or 1 for size in shape], dtype=float) > MOST_VALUES:
        raise ValueError("an array is too large")
    return _numbers(data, dtype).reshape(shape, order="F" if fortran else "C").tolist()


def _first(arguments: list[Any], state: Any) -> Any:
    return arguments[0]


# What Python would have called to rebuild a value, and how to get plain data from its arguments and state.
_OBJECTS: dict[str, Callable[[list[Any], Any], Any]] = {
    r"numpy\.dtype": _number_type,
    r"numpy\._?core\.multiarray\.scalar": lambda given, _: _numbers(given[1], given[0]).item(),
    r"numpy\._?core\.multiarray\._reconstruct": _array,
    r"tensorflow[\w.]*\.data_structures\._?(List|Tuple|Dict)Wrapper": _first,
    r"tensorflow[\w.]*\.tensor_shape\.(TensorShape|Dimension)": _first,
    r"tensorflow[\w.]*\.dtypes\.as_dtype": _first,
    r"(tensorflow|keras)[\w.]*\.generic_utils\.SharedObjectConfig": _first,
    r"collections\.OrderedDict": lambda given, _: dict(*given),
    r"builtins\.slice": lambda given, _: dict(zip(("start", "stop", "step"), given, strict=True)),
}
_PLAIN = {"unicode": "str", "str": "str", "bytes": "binary", "long": "int", "tuple": "seq", "list": "seq"}


def _construct(loader: Any, node: Any) -> Any:
    form, _, target = node.tag.removeprefix(_PYTHON).partition(":")
    if form == "name" and target == "numpy.ndarray":
        return None
    rebuild = next((found for pattern, found in _OBJECTS.items() if re.fullmatch(pattern, target)), None)
    if rebuild is None or form not in ("object/apply", "object/new"):
        raise _ForeignTag(node.tag.replace("tag:yaml.org,2002:", "!!"), node.start_mark)
    if isinstance(node, yaml.SequenceNode):
        return rebuild(loader.construct_sequence(node, deep=True), None)
    parts = loader.construct_mapping(node, deep=True)
    items = parts.get("listitems", parts.get("dictitems"))
    return items if items is not None else rebuild(parts.get("args", []), parts.get("state"))


class _Loader(yaml.CSafeLoader):
    yaml_constructors = {
        **yaml.CSafeLoader.yaml_constructors,
        **{
            _PYTHON + tag: yaml.CSafeLoader.yaml_constructors[f"tag:yaml.org,2002:{plain}"]
            for tag, plain in _PLAIN.items()
        },
        None: _construct,
    }


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True  # Keras 2 edits a config as it reads it, so no two layers may share one
