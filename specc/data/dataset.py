"""The data stage from end to end: read, split, fit, encode."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tensorflow as tf

from specc.compiler import Code
from specc.data.binding import SAME, Feed, binding, reserve, samplers, settle
from specc.data.channels import Channel, fit_encoders, make_channels, rows_of
from specc.data.encoded import Extent, encode_split
from specc.data.encoders import Encoder, choose, restore_encoder
from specc.data.examples import Examples, window_shape
from specc.data.fields import Selection, Source, Want
from specc.data.reading import needs_of, needs_of_fitted, read_sources
from specc.data.sampling import sampler_for
from specc.data.seeds import generator
from specc.data.splitting import split_rows, without_gaps
from specc.data.weighting import class_weights
from specc.diagnostics import Diagnostic, error
from specc.spec import DataFacts, DataSpec, Spec, TensorFacts

Saved = Mapping[str, Any]  # encoders as data.json holds them


@dataclass(frozen=True, eq=False)
class Dataset:
    train: Examples
    validation: Examples | None
    test: Examples | None
    facts: DataFacts
    fitted: dict[str, Any]  # what a run keeps as data.json
    fingerprint: dict[str, Any]
    warnings: tuple[Diagnostic, ...]
    channels: tuple[Channel, ...]
    extents: tuple[Extent, ...]  # of each channel, over all the splits


def load_dataset(
    spec: Spec, code: Code, fitted: Saved | None = None, *, fetch: bool = True, inherited: Saved | None = None
) -> Dataset:
    """With `fitted`, a run's encoders are used as they are; `inherited` holds just those of some inputs.

    Without `fetch`, nothing is downloaded.
    """
    with tf.device("CPU"):
        return _load(spec, code, fitted, fetch, inherited)


def load_split(spec: Spec, code: Code, fitted: Saved, name: str, also: Sequence[str] = ()) -> Examples | None:
    """One split as a run's encoders give it, never augmented. The others are not encoded.

    Its source has the fields in `also` too, as categories, where the data have them.
    """
    with tf.device("CPU"):
        channels, parts, _ = _fit(spec, code, fitted, fetch=True, also=also)
        return examples_of(spec, channels, parts[name], name, training=False) if name in parts else None


def _fit(
    spec: Spec,
    code: Code,
    fitted: Saved | None,
    fetch: bool,
    also: Sequence[str] = (),
    inherited: Saved | None = None,
) -> tuple[list[Channel], dict[str, Selection], list[Diagnostic]]:
    if (data := spec.data) is None:
        raise error("no-data", "the spec has no `data`", spec.position, "add `data: {source: {table: FILE}}`")
    feeds, encoders = restored(spec, fitted) if fitted else (reserve(binding(spec), data), None)
    needs = needs_of_fitted(encoders, data) if encoders else needs_of(feeds, data)
    extra: dict[str, Want] = {name: "category" for name in also if name not in needs.named}
    needs = replace(needs, named={**needs.named, **extra}, optional=needs.optional.union(extra))
    sources = read_sources(data, feeds, needs, code, spec.seed, fetch)
    feeds = settle(feeds, sources["train"])
    whole, warnings = {}, []
    for name, source in sources.items():
        whole[name], notes = usable_rows(source, feeds, data, name)
        warnings += notes
    feeds = tuple(choose(feed, rows_of(feed, whole["train"])) for feed in feeds)
    parts = _split(whole, feeds, data, spec.seed)
    channels = make_channels(
        feeds, encoders or fit_encoders(feeds, parts["train"], inherited or {}), parts["train"], code
    )
    return channels, parts, warnings


def _load(spec: Spec, code: Code, fitted: Saved | None, fetch: bool, inherited: Saved | None) -> Dataset:
    channels, parts, warnings = _fit(spec, code, fitted, fetch, inherited=inherited)
    splits = {name: examples_of(spec, channels, rows, name, name == "train") for name, rows in parts.items()}
    extents = splits["train"].encoded.extents
    for split in splits.values():
        extents = [theirs | ours for ours, theirs in zip(extents, split.encoded.extents, strict=True)]
        warnings += split.encoded.warnings
    warnings += _doubts(channels, parts["train"])
    facts = facts_from(fitted) if fitted else _facts(spec, channels, extents, splits["train"].rows)
    return Dataset(
        splits["train"],
        splits.get("validation"),
        splits.get("test"),
        replace(facts, sizes={**facts.sizes, "steps": _steps(spec, splits["train"].rows)}),
        dict(fitted or _saved(channels, facts, parts["train"].source)),
        {name: split.fingerprint for name, split in splits.items()},
        tuple(dict.fromkeys(warnings)),
        tuple(channels),
        tuple(extents),
    )


def restored(spec: Spec, fitted: Saved) -> tuple[tuple[Feed, ...], list[Encoder]]:
    """The spec's feeds, on the fields and with the encoders of a run."""
    feeds, encoders = [], []
    for feed in binding(spec):
        saved = fitted["targets" if feed.is_target else "inputs"].get(feed.port)
        if saved is None:
            message = f"the run was not trained with '{feed.port}'"
            raise error("changed-data", message, feed.kind.position, "train a new run for the changed spec")
        encoder = restore_encoder(saved)
        kind = replace(
            feed.kind, name=encoder.kind, arguments={**feed.kind.arguments, "fields": None, "except": None}
        )
        feeds.append(replace(feed, kind=kind, fields=tuple(encoder.fields), otherwise=None))
        encoders.append(encoder)
    return tuple(feeds), encoders


def usable_rows(
    source: Source, feeds: Sequence[Feed], data: DataSpec, name: str
) -> tuple[Selection, list[Diagnostic]]:
    dropping = [feed for feed in feeds if feed.option("drop_gaps") and feed.role != SAME]
    if dropping and data.windows:
        message = "leaving rows out would join times that are not neighbours in a window"
        raise error("conflict", message, dropping[0].kind.at("drop_gaps"), "fill the gaps in the file")
    rows, notes = without_gaps(source, [field for feed in dropping for field in feed.fields])
    if not len(rows):
        kind = getattr(data, name, None) or data.source
        raise error(
            "empty-split", f"the {name} data have no rows", kind.position if kind else None, "check the file"
        )
    return rows, [*source.notes, *notes]


def _split(
    whole: dict[str, Selection], feeds: Sequence[Feed], data: DataSpec, seed: int
) -> dict[str, Selection]:
    if data.split is None:
        return whole
    for name in ("validation", "test"):
        if getattr(data.split, name) and name in whole:
            message = f"`split` asks for {name} rows, but the data already have their own"
            raise error("conflict", message, data.split.at(name), f"remove `{name}` from `split`")
    classes = [
        feed.fields[0] for feed in feeds if feed.is_target and feed.kind.name == "class" and feed.role != SAME
    ]
    by = next((str(kind.arguments["by"]) for kind in samplers(data) if "by" in kind.arguments), None)
    split = replace(data.split, ordered=True) if data.windows and not data.split.by else data.split
    strata = by if by and not data.windows else classes[0] if len(set(classes)) == 1 else None
    series = by if data.windows else None
    return whole | split_rows(whole["train"], split, strata, series, generator(seed, "split"))


def examples_of(
    spec: Spec, channels: Sequence[Channel], rows: Selection, name: str, training: bool
) -> Examples:
    data = spec.data or DataSpec()
    sampler = sampler_for(data, rows, name, spec.seed)
    encoded = encode_split(channels, rows, data.weight, training, spec.seed)
    weights = class_weights(spec.train, channels, encoded) if training else {}
    trained = [output for output, objective in spec.objectives.items() if objective.loss]
    return Examples(rows, channels, encoded, sampler, spec.seed, training, trained, weights)


def _doubts(channels: Sequence[Channel], train: Selection) -> Iterator[Diagnostic]:
    for channel in channels:
        yield from channel.encoder.doubts(channel.feed, rows_of(channel.feed, train))


def _steps(spec: Spec, examples: int) -> int:
    return spec.train.steps_per_epoch or -(-examples // spec.train.batch_size)


def _facts(spec: Spec, channels: Sequence[Channel], extents: Sequence[Extent], examples: int) -> DataFacts:
    window = spec.data.windows.arguments["length"] if spec.data and spec.data.windows else None
    inputs, sizes = {}, {"steps": _steps(spec, examples)}
    for channel, extent in zip(channels, extents, strict=True):
        feed, encoder = channel.feed, channel.encoder
        if not feed.is_target:
            dtype = encoder.model_dtype if extent.whole else "float32"
            inputs[feed.port] = TensorFacts(window_shape(encoder.kind, channel.shape, window), dtype)
        for size, value in (encoder.sizes or _implied_sizes(channel, extent)).items():
            sizes |= {f"{name}.{size}": value for name in (feed.port, feed.name)}
            sizes.setdefault(f"{feed.title}.{size}", value)
    return DataFacts(inputs, sizes)


def _implied_sizes(channel: Channel, extent: Extent) -> dict[str, int]:
    """An array of ids or labels has no vocabulary, but it has a largest value."""
    if channel.feed.task in ("one_hot", "binary") or (
        channel.feed.task == "custom" and channel.shape[-1] > 1
    ):
        return {"classes": channel.shape[-1]}
    counted = extent.whole and extent.low.value >= 0
    return dict.fromkeys(("tokens", "classes"), int(extent.high.value) + 1) if counted else {}


def _saved(channels: Sequence[Channel], facts: DataFacts, source: Source) -> dict[str, Any]:
    inputs = {
        name: {"shape": list(given.shape), "dtype": given.dtype} for name, given in facts.inputs.items()
    }
    targets = [
        field for c in channels if c.feed.is_target for field in c.feed.fields if field not in c.feed.shared
    ]
    return {
        "inputs": {c.feed.port: c.encoder.saved() for c in channels if not c.feed.is_target},
        "targets": {c.feed.port: c.encoder.saved() for c in channels if c.feed.is_target},
        "table": {**source.layout, "targets": targets},
        "facts": {"inputs": inputs, "sizes": dict(facts.sizes)},
    }


def facts_from(fitted: Saved) -> DataFacts:
    facts = fitted["facts"]
    inputs = {
        name: TensorFacts(tuple(given["shape"]), given["dtype"]) for name, given in facts["inputs"].items()
    }
    return DataFacts(inputs, dict(facts["sizes"]))
