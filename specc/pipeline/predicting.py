"""Raw data in, one row out for each row in."""

import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from specc.data import answers
from specc.data.answers import Columns
from specc.data.sources.paths import suffix
from specc.diagnostics import Position, announce, error, listing
from specc.pipeline.opening import Trained, open_trained
from specc.runs import OWN_FILES, replacing

if TYPE_CHECKING:
    from specc.data import Codec
    from specc.data.questions import Questions

_TEXT_WRITERS: dict[str, Any] = {
    ".csv": answers.write_table,
    ".tsv": partial(answers.write_table, delimiter="\t"),
    ".jsonl": answers.write_json_lines,
    ".json": answers.write_json_list,
}
_ARRAY_WRITERS = {".npz": answers.write_archive, ".npy": answers.write_array}
_VALUES_IN_A_BATCH = 2**20  # of the widest layer
_LARGEST_BATCH = 4096


@dataclass(frozen=True)
class Query:
    data: Sequence[str] = ()
    texts: Sequence[str] = ()
    layer: str | None = None
    part: str | None = None
    top: int = 1
    keep: Sequence[str] = ()


def predict(
    source: Path, query: Query, target: Path | None, code: Sequence[Path] = (), overrides: Sequence[str] = ()
) -> None:
    """To `target`, which appears whole or not at all, or else as CSV to stdout."""
    if target:
        _check_target(target, source, query.data)
    pieces = predictions(open_trained(source, code, overrides), query)
    if target is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as in a file, whatever the locale
        answers.write_table(pieces, sys.stdout)
        return
    with replacing(target) as draft:
        _write(pieces, draft)


def predictions(trained: Trained, query: Query) -> Iterator[Columns]:
    from specc.data.questions import Asker, values_per_row
    from specc.training import fitting

    codec = _codec(trained, query)
    layers = codec.network.model._flatten_layers()
    outputs = [out for layer in layers for node in layer._inbound_nodes[:1] for out in node.output_tensors]
    fitting_rows = _VALUES_IN_A_BATCH // values_per_row([output.shape for output in outputs])
    batch_size = min(max(fitting_rows, trained.spec.train.batch_size), _LARGEST_BATCH)
    asker = Asker(trained.spec, trained.fitted, codec)
    for questions in asker.ask(query.data, query.texts, query.keep):
        found = list(fitting.predict(codec.network, questions.arrays, batch_size=batch_size))
        joined = {name: np.concatenate([some[name] for some in found]) for name in found[0]}
        yield _columns(codec, joined, questions, query.top)
    announce(asker.remarks.values())


def _codec(trained: Trained, query: Query) -> Codec:
    from specc.compiler import layer_network, part_network
    from specc.data import Codec

    network = trained.network
    codec = Codec.of(trained.fitted, trained.spec, network)
    if query.part:
        codec = codec.for_part(network, part_network(network, query.part), query.part)
    if query.layer:
        codec = codec.for_part(codec.network, layer_network(codec.network, query.layer), query.layer)
    if query.top > 1 and all(reading.classes is None for reading in codec.outputs.values()):
        message = f"`--top` ranks classes, and {listing(codec.network.outputs)} has none"
        raise error("unused-option", message, None, "leave it out")
    return codec


def _columns(codec: Codec, outputs: Columns, questions: Questions, top: int) -> Columns:
    columns = {name: _as_text(np.asarray(values)) for name, values in codec.decode(outputs, top).items()}
    if (answered := questions.answered) is not None:
        for name, values in columns.items():
            columns[name] = np.ma.masked_all((len(answered), *values.shape[1:]), values.dtype)
            columns[name][answered] = values
    copied = {f"{name}_given" if name in columns else name: v for name, v in questions.copied.items()}
    return copied | columns


def _as_text(values: np.ndarray) -> np.ndarray:
    """TensorFlow's strings are bytes."""
    return np.asarray(np.frompyfunc(bytes.decode, 1, 1)(values)) if values.dtype == object else values


def _check_target(target: Path, source: Path, data: Sequence[str]) -> None:
    place, known = Position(str(target)), [*_TEXT_WRITERS, *_ARRAY_WRITERS]
    if suffix(target) not in (_TEXT_WRITERS if _is_packed(target) else known) or target.is_dir():
        raise error(
            "output-format", "predictions cannot be written here", place, f"end it in {listing(known)}"
        )
    own = [
        source,
        *(source / name for name in OWN_FILES),
        *(Path(argument.rpartition("=")[2]) for argument in data),
    ]
    if target.exists() and any(os.path.exists(path) and target.samefile(path) for path in own):
        raise error(
            "exists", "the predictions would replace what they are made from", place, "give another `-o`"
        )


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _write(pieces: Iterable[Columns], path: Path) -> None:
    if suffix(path) in _ARRAY_WRITERS:
        with path.open("wb") as binary:
            _ARRAY_WRITERS[suffix(path)](pieces, binary)
        return
    opener: Any = gzip.open if _is_packed(path) else open
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        _TEXT_WRITERS[suffix(path)](pieces, file)
