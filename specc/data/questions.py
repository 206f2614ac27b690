"""Raw rows without targets, encoded for a trained model, a slice at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from specc.data.batches import Arrays
from specc.data.binding import windows_of
from specc.data.codec import Codec, qualified
from specc.data.dataset import restored
from specc.data.encoders import Encoder
from specc.data.examples import window_shape
from specc.data.fields import Needs, Rows, Selection, Source, Want, stronger
from specc.data.new_rows import Reader
from specc.data.reading import locate_images
from specc.data.sampling import WINDOW, windows
from specc.data.storage import rows_per_slice
from specc.diagnostics import Diagnostic, Position, error
from specc.spec import Kind, Spec

_FREE_SIZE = 256  # a guess at an axis of any length, to size the slices


@dataclass(frozen=True, eq=False)
class Questions:
    arrays: Arrays
    copied: dict[str, np.ndarray]  # columns that go to the output as they are, one value for each row
    answered: np.ndarray | None = None  # with `windows`, which rows have enough rows before them


def values_per_row(shapes: Sequence[Sequence[int | None]]) -> int:
    """Of the largest of these tensors, whose shapes have the batch axis."""
    return max(math.prod(size or _FREE_SIZE for size in shape[1:]) for shape in shapes)


@dataclass
class Asker:
    spec: Spec
    fitted: Mapping[str, Any] | None
    codec: Codec
    remarks: dict[object, Diagnostic] = field(default_factory=dict)  # grows as the rows are read

    def ask(self, arguments: Sequence[str], texts: Sequence[str], keep: Sequence[str]) -> Iterator[Questions]:
        reader = self._reader()
        opened = reader.read(arguments) if arguments else [(reader.read_texts(texts), Path())]
        for source, path in opened:
            if not source.rows:
                raise error(
                    "empty-data", "there are no rows to predict", Position(str(path)), "check the file"
                )
            self.remarks |= {note: note for note in source.notes}
            named = [name for name in source.columns if name not in reader.needs.named]  # the files' names
            wanted = [name for name in keep if name not in named]
            copied = [(source, named), (reader.read_kept(path, wanted) if wanted else source, wanted)]
            for numbers, inputs, answered in self._slices(self._with_images(source, path.parent)):
                columns = {name: Rows(kept, numbers)[name] for kept, names in copied for name in names}
                yield Questions(Arrays(inputs), columns, answered)

    @property
    def _windows(self) -> Kind | None:
        return windows_of(self.spec.data) if self.spec.data and self.codec.window else None

    def _reader(self) -> Reader:
        wants: dict[str, Want] = {}
        kinds = {}
        for encoder in self.codec.inputs.values():
            for name, want in encoder.wants.items():
                name = qualified(encoder, name)
                wants[name], kinds[name] = stronger(want, wants.get(name, want)), encoder.kind
        if self._windows and "by" in self._windows.arguments:
            wants.setdefault(self._windows.arguments["by"], "category")
        return Reader.of(Needs(wants, keep_empty_rows=not self._windows), kinds, self.spec, self.fitted)

    def _with_images(self, source: Source, folder: Path) -> Source:
        feeds = restored(self.spec, self.fitted)[0] if self.fitted else ()
        either = [replace(feed, fields=(f"{feed.role}.{feed.fields[0]}", *feed.fields)) for feed in feeds]
        return locate_images(source, either, folder.absolute())

    def _slices(
        self, source: Source
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray], np.ndarray | None]]:
        network = self.codec.network
        row_bytes = 4 * values_per_row(
            [t.shape for t in (*network.inputs.values(), *network.outputs.values())]
        )
        if self._windows is None:
            for rows in Selection(source).slices(row_bytes):
                yield rows.numbers, self._encode(rows), None
            return
        sampler = windows(self._windows, Selection(source), "the table", horizon=0, stride=1)
        message = f"a row needs {sampler.length - 1} before it to fill a window, so the first have no answer"
        if sampler.length > 1:
            self.remarks[WINDOW] = Diagnostic("short-history", message, severity="note")
        step, start = rows_per_slice(row_bytes), 0
        for first in range(0, sampler.count, step):
            roles = sampler.draw(np.arange(first, min(first + step, sampler.count)), 0)
            distinct, places = np.unique(roles[WINDOW], return_inverse=True)
            inputs = {}
            for name, values in self._encode(Rows(source, distinct)).items():
                shape = window_shape(self.codec.inputs[name].kind, values.shape[1:], sampler.length)
                inputs[name] = values[places].reshape(-1, *shape)
            numbers = np.arange(start, source.rows if first + step >= sampler.count else roles[""][-1] + 1)
            yield numbers, inputs, np.isin(numbers, roles[""])
            start = numbers[-1] + 1

    def _encode(self, rows: Rows) -> dict[str, np.ndarray]:
        inputs = {}
        for name, encoder in self.codec.inputs.items():
            own = _in_role(rows, encoder)
            with tf.device("CPU"):
                inputs[name] = np.asarray(encoder.finish(encoder.encode_values(encoder.read(own))))
            for found in encoder.unseen(own):
                self.remarks.setdefault((name, found.message.split("'")[1]), found)  # once for each field
        return inputs


def _in_role(rows: Rows, encoder: Encoder) -> Rows:
    """An encoder reads `left.x` as `x`."""
    if not encoder.role:
        return rows
    source = rows.source
    columns = {name: source.columns[qualified(encoder, name)] for name in encoder.fields}
    return Rows(
        replace(source, columns=columns, place=lambda row, name: source.place(row, qualified(encoder, name))),
        rows.numbers,
    )
