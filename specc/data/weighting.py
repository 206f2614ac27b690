"""`class_weight`, as a weight for each class of each output. Keras's own takes only one output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from specc.data.channels import Channel
from specc.data.encoded import Encoded, Extent
from specc.data.encoders import Class, Labels
from specc.data.fields import category_name
from specc.data.storage import Store, rows_per_slice
from specc.diagnostics import Position, error, suggest
from specc.spec import TrainSpec


@dataclass(frozen=True, eq=False)
class ClassWeights:
    by_class: np.ndarray

    def __call__(self, targets: np.ndarray, one_hot: bool) -> np.ndarray:
        """One weight for each class label: a row's, or each pixel's or token's."""
        return self.by_class[np.minimum(class_indexes(targets, one_hot), len(self.by_class) - 1)]


def is_one_hot(channel: Channel) -> bool:
    return channel.encoder.one_hot if isinstance(channel.encoder, Class) else channel.feed.task == "one_hot"


def class_indexes(targets: np.ndarray, one_hot: bool) -> np.ndarray:
    if one_hot:
        return targets.argmax(axis=-1)
    return np.rint(targets[..., 0] if targets.shape[-1] == 1 else targets).astype(np.int32)


def class_weights(train: TrainSpec, channels: Sequence[Channel], encoded: Encoded) -> dict[str, ClassWeights]:
    setting, position = train.class_weight, train.at("class_weight")
    if setting is None:
        return {}
    targets = {c.feed.port: i for i, c in enumerate(channels) if c.feed.is_target}
    classed = [port for port, i in targets.items() if _has_classes(channels[i], encoded.extents[i])]
    weights = {}
    for port, wanted in _by_output(setting, list(targets), classed, position).items():
        index = targets[port]
        channel, extent = channels[index], encoded.extents[index]
        size = channel.shape[-1] if is_one_hot(channel) else max(2, int(extent.high.value) + 1)
        names = list(channel.encoder.class_names or map(str, range(size)))
        if wanted == "balanced":
            counts = _counts(channel, encoded.stores[index], len(names))
            by_class = np.where(counts, counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1), 1)
        else:
            by_class = _named(wanted, names, port, position)
        weights[port] = ClassWeights(by_class.astype(np.float32))
    return weights


def _has_classes(channel: Channel, extent: Extent) -> bool:
    if isinstance(channel.encoder, Class) or channel.feed.task == "one_hot":
        return True
    single = channel.feed.task == "sparse" or (channel.feed.task == "binary" and channel.shape[-1] == 1)
    return single and extent.whole and extent.low.value >= 0 and not isinstance(channel.encoder, Labels)


def _by_output(setting: Any, outputs: list[str], classed: list[str], position: Position) -> Mapping[str, Any]:
    nested = isinstance(setting, Mapping) and any(
        isinstance(value, Mapping | str) for value in setting.values()
    )
    for port in setting if nested else ():
        if port not in outputs:
            message = f"`class_weight` names '{port}', which is not an output with a target"
            raise error("class-weight", message, position, suggest(str(port), outputs, "the outputs"))
    if not classed or (nested and not set(setting) <= set(classed)):
        message = "`class_weight` needs a target with one class for each example, pixel or token"
        raise error("class-weight", message, position, "to weigh rows by a field, use `weight` under `data`")
    if not nested and isinstance(setting, Mapping) and len(classed) > 1:
        help = f"say whose they are: `class_weight: {{{classed[0]}: {{...}}}}`"
        raise error("class-weight", "several outputs have classes", position, help)
    return setting if nested else dict.fromkeys(classed, setting)


def _counts(channel: Channel, store: Store, size: int) -> np.ndarray:
    counts, step = np.zeros(size, np.int64), rows_per_slice(8 * channel.row_bytes)
    for start in range(0, store.shape[0], step):
        targets = store[np.arange(start, min(start + step, store.shape[0]))]
        targets = channel.encoder.finish(tf.constant(targets)).numpy() if channel.random else targets
        counts += np.bincount(class_indexes(targets, is_one_hot(channel)).reshape(-1), minlength=size)
    return counts


def _named(wanted: Mapping[Any, float], names: list[str], port: str, position: Position) -> np.ndarray:
    """Classes go by their names; by their places too, as in Keras, unless some name is a number."""
    places = {name: place for place, name in enumerate(names)}
    if not any(name.lstrip("-").isdigit() for name in names):
        places = {str(p): p for p in range(len(names))} | {n.lower(): p for n, p in places.items()} | places
    weights = np.ones(len(names))
    for key, weight in wanted.items():
        name = str(key).lower() if isinstance(key, bool) else category_name(key)
        if name not in places:
            message = f"`class_weight` names '{key}', which is not a class of '{port}'"
            raise error("class-weight", message, position, suggest(name, names, "its classes"))
        weights[places[name]] = weight
    return weights
