"""A layer's outputs on held-out data, each with the class of the row that it came from."""

import math
from contextlib import suppress

import numpy as np

from specc.compiler import layer_network
from specc.data import Examples, load_split
from specc.data.binding import SAME, samplers
from specc.data.fields import find_name
from specc.diagnostics import Position, error
from specc.pipeline.opening import Trained
from specc.report.charts import Chart
from specc.report.embedding import scatter
from specc.report.sampling import Sample, draw_sample

_MOST_POINTS = {"pca": 3000, "tsne": 1200}
_MOST_VALUES = 5e7  # of the inputs, and of the layer's outputs


def embedding_chart(trained: Trained, layer: str, color: str | None, projection: str) -> Chart:
    """`layer` is a layer's path, or the name of a shared model for its first use."""
    network = layer_network(trained.network, layer)
    split, examples = _held_out(trained, color or "y")
    tensors = [*network.inputs.values(), *network.outputs.values()]
    values = max(math.prod(size or 64 for size in tensor.shape[1:]) for tensor in tensors)
    most = min(_MOST_POINTS[projection], max(int(_MOST_VALUES / values), 50))
    sample = draw_sample(split, examples, network, most, trained.spec.train.batch_size)
    # Which members of a pair or a triplet reach the layer.
    roles = {
        it.feed.role for it in examples.channels if not it.feed.is_target and it.feed.port in network.inputs
    }
    field, labels = _labels(trained, sample, roles, color)
    title = f"{layer}, on {sample.extent}" + (f", by {field}" if field else "")
    return scatter(title, next(iter(sample.outputs.values())), labels, projection)


def _held_out(trained: Trained, field: str) -> tuple[str, Examples]:
    spec, known = trained.spec, trained.run.record().data_fingerprint if trained.run else None
    for split in ("test", "validation", "train") if trained.fitted else ():
        if known is None or split in known:
            examples = load_split(spec, trained.code, trained.fitted or {}, split, also=(field,))
            if examples:
                return split, examples
    raise error("no-data", "an embedding needs data", Position(str(spec.path)), "add a `data` section")


def _labels(
    trained: Trained, sample: Sample, roles: set[str], color: str | None
) -> tuple[str, np.ndarray | None]:
    data, examples = trained.spec.data, sample.examples
    if data and data.pairs and len(roles) > 1 and not color:
        return "pair", np.array(["different", "same"], object)[examples.sampler.draw(sample.numbers, 0)[SAME]]
    columns = examples.selection.source.columns
    scalars = [name for name, it in columns.items() if it.kind != "image" and math.prod(it.shape) == 1]
    targets = [it for it in examples.channels if it.feed.is_target and it.feed.role != SAME]
    classes = [it.encoder.fields[0] for it in targets if it.encoder.kind == "class"]
    if data and not data.windows:
        classes[:0] = [str(kind.arguments["by"]) for kind in samplers(data)]
    wanted = [color] if color else [*classes, *(it.encoder.fields[0] for it in targets), "y"]
    field = next(filter(None, (find_name(name, scalars) for name in wanted)), None)
    if field is None and color:
        message = f"the data have no field '{color}' with one value a row"
        raise error("unknown-field", message, trained.spec.at("data"), "give --color the name of a column")
    if field is None:
        return "", None
    rows = sample.rows(roles.pop() if len(roles) == 1 else "")
    labels = rows.categories(field)
    if field not in classes:
        with suppress(ValueError):  # a field that is not all numbers stays a category
            labels = np.where(labels == "", "nan", labels).astype(float)
    return field, labels
