"""New rows with targets, as examples to score a trained model on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf

from specc.compiler import Code
from specc.data.binding import settle
from specc.data.channels import make_channels
from specc.data.dataset import examples_of, restored, usable_rows
from specc.data.examples import Examples
from specc.data.new_rows import Reader
from specc.data.reading import locate_images, needs_of_fitted
from specc.diagnostics import Diagnostic
from specc.spec import DataSpec, Spec


def load_labelled(
    spec: Spec, code: Code, fitted: Mapping[str, Any], arguments: Sequence[str]
) -> tuple[Examples, list[Diagnostic]]:
    feeds, encoders = restored(spec, fitted)
    data = spec.data or DataSpec()
    if not data.windows:  # only there do the split's groups matter to new rows
        data = replace(data, split=None)
    inputs = {field: feed.kind.name for feed in feeds if not feed.is_target for field in feed.fields}
    source, path = Reader.of(needs_of_fitted(encoders, data), inputs, spec, fitted).read_as_one(arguments)
    source = locate_images(source, feeds, path.absolute().parent)
    feeds = settle(feeds, source)
    rows, notes = usable_rows(source, feeds, data, "new")
    with tf.device("CPU"):
        examples = examples_of(spec, make_channels(feeds, encoders, rows, code), rows, "new", training=False)
    return examples, notes
