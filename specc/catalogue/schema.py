"""The JSON Schema of a spec, built from the catalogue."""

import json
from functools import cache

from specc.catalogue import value_types as t
from specc.catalogue.entries import Entry, entries, signatures, spellings
from specc.catalogue.value_types import Schema, described

FORMAT_VERSION = 1
EXPORTS = ("keras", "yaml", "json", "saved_model", "onnx", "litert")
PLANS = ("auto", "fit", "loop", "xla", "measure")

_POLICIES = ("float32", "float64", "float16", "bfloat16", "mixed_float16", "mixed_bfloat16", "int32", "int64")
_CODE = r"^code\.\w+$"
_CODE_OR_REFERENCE = rf"{t.REFERENCE}|{_CODE}"
_BLOCK = r"^[^A-Z\W\d]\w*$"
_PLAIN_FAMILIES = (
    "optimizer", "schedule", "loss", "metric", "callback", "initializer", "regularizer", "constraint",
    "source",
)  # fmt: skip

_NAME = t.typed("a name without spaces, dots, `/` or `*`", "string", pattern=r"^\$|^(?!\d+$)[^\s./*\\]+$")
_LAYER_PATH = t.typed("the name of a layer", "string", minLength=1)
_LAYER_PATHS = t.one_or_list(_LAYER_PATH)
_PARAMS = described(t.mapping_of(t.ANY), "Values that `$name` stands for.")
_LAYERS = described(
    t.list_of(t.kind("layer"), "a list of layers", minItems=1), "Each takes the one before it."
)
_OUTPUTS = described(_LAYER_PATHS, "The layers that are the outputs; by default the last.")

PART_KEYS = {
    "params": _PARAMS,
    "inputs": t.list_of(_NAME, minItems=1),
    "layers": _LAYERS,
    "outputs": _OUTPUTS,
}
LAYER_KEYS = {
    "name": described(_NAME, "What `from`, `outputs` and the data call this layer."),
    "from": described(
        t.when("object", {"additionalProperties": _LAYER_PATHS}, _LAYER_PATHS),
        "What comes in: a name, a list, or a mapping of call arguments.",
    ),
    "trainable": described(t.BOOLEAN, "False freezes its weights."),
    "call": described(t.mapping_of(t.ANY), "Plain call arguments, such as `use_causal_mask: true`."),
    "repeat": described(t.NATURAL, "A chain of this many copies, each with its own weights."),
    "each": described(
        t.mapping_of(t.list_of(t.ANY, minItems=1), minProperties=1), "One copy for each value, as `$name`."
    ),
}


@cache
def spec_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "a specc spec",
        "type": "object",
        "properties": _sections(),
        "additionalProperties": False,
        "if": {"required": ["extends"]},
        "else": {"required": ["model"], "properties": {"model": {"required": ["layers"]}}},
        "definitions": {
            **{family: _kind(family) for family in _PLAIN_FAMILIES},
            "activation": t.choice(*signatures()["activations"], None, pattern=_CODE_OR_REFERENCE),
            "dtype": t.choice(*_POLICIES),
            "encoder": t.when("object", _kind("encoder"), t.one_or_list(t.FIELD)),
            "layer": _layer(LAYER_KEYS),
            "inner_layer": _layer({}),
            **{f"layer.{entry.name}": _arguments(entry) for entry in spellings("layer").values()},
        },
    }


def schema_text() -> str:
    """One line for each section and definition: indented throughout, it would run to megabytes."""

    def lines(mapping: Schema) -> str:
        return "{\n" + ",\n".join(f"{json.dumps(key)}:{value}" for key, value in mapping.items()) + "\n}"

    def compact(mapping: Schema) -> Schema:
        return {key: json.dumps(value, separators=(",", ":")) for key, value in mapping.items()}

    schema = spec_schema()
    return (
        lines(compact(schema) | {key: lines(compact(schema[key])) for key in ("properties", "definitions")})
        + "\n"
    )


def _arguments(entry: Entry) -> Schema:
    """What may follow the name of a kind."""
    properties = {
        name: argument.schema
        if argument.default is None
        else {**argument.schema, "default": argument.default}
        for name, argument in entry.arguments.items()
    }
    required = [name for name, argument in entry.arguments.items() if argument.required]
    mapping: Schema = {"properties": properties, "additionalProperties": entry.others or False}
    mapping |= {"required": required} if required else {}
    short = (
        entry.arguments[entry.main].schema if entry.main else t.typed("a mapping of its arguments", "object")
    )
    return described(t.when("object", mapping, t.when("null", {}, short)), entry.description)


def _kind(family: str) -> Schema:
    """`Kind`, or a mapping from one kind to its arguments. That there is just one is checked on resolving."""
    return {
        "title": f"the name of one {family}, or a mapping from it to its arguments",
        "$comment": family,
        "type": ["string", "object"],
        "if": {"type": "string"},
        "then": {
            "$comment": family,
            "anyOf": [{"enum": list(spellings(family))}, {"pattern": _CODE_OR_REFERENCE}],
        },
        "properties": {name: _arguments(entry) for name, entry in entries(family).items()}
        if family != "layer"
        else {},
        "patternProperties": {_CODE: t.nullable(t.mapping_of(t.ANY))},
        "additionalProperties": False,
    }


def _layer(beside: dict[str, Schema]) -> Schema:
    schema = _kind("layer")
    schema["then"]["anyOf"].append({"pattern": _BLOCK})
    schema["properties"] = {name: t.kind(f"layer.{name}") for name in spellings("layer")} | beside
    schema["patternProperties"][_BLOCK] = t.ANY
    return schema


def _loss() -> Schema:
    """One loss, or one for each output. Both are mappings, so the key has to tell."""
    named = {"anyOf": [{"enum": list(entries("loss"))}, {"pattern": _CODE}]}
    misspelt = {"anyOf": [{"enum": list(spellings("loss"))}, {"pattern": "^[A-Z]"}]}
    has_arguments = {"additionalProperties": {"type": ["object", "number"]}, "maxProperties": 1}
    is_one = {"anyOf": [{"propertyNames": named}, {"propertyNames": misspelt, **has_arguments}]}
    return {
        "if": is_one,
        "then": t.kind("loss"),
        "else": {"additionalProperties": t.nullable(t.kind("loss"))},
    }


def _data() -> Schema:
    encoders = t.mapping_of(t.kind("encoder"), "a mapping from names to fields or encoders")
    split = {
        "validation": described(t.RATE, "The share of the rows that steers training."),
        "test": described(t.RATE, "The share of the rows that is scored once, at the end."),
        "by": described(t.FIELD, "Rows that agree in this field stay together."),
        "ordered": described(t.BOOLEAN, "Split in time: the last rows are held out."),
    }
    return _settings(
        source=(t.kind("source"), "Where the rows come from."),
        train=(t.kind("source"), "The training rows, where they have a source of their own."),
        validation=(t.kind("source"), "The validation rows."),
        test=(t.kind("source"), "The test rows."),
        split=(t.record(split), "How to hold out rows."),
        inputs=(encoders, "How fields become the model's inputs."),
        targets=(encoders, "How fields become the targets of the model's outputs."),
        weight=(t.FIELD, "The field that holds sample weights."),
        **{name: (_arguments(entry), entry.description) for name, entry in entries("sampler").items()},
    )


def _train() -> Schema:
    phase = {
        "epochs": t.COUNT,
        "optimizer": t.kind("optimizer"),
        "freeze": described(_LAYER_PATHS, "Layers that stop training; `*` matches any part of a name."),
        "unfreeze": described(_LAYER_PATHS, "Layers that start training."),
    }
    by_class = t.when("object", t.mapping_of(t.NON_NEGATIVE), t.choice("balanced"))
    class_weight = t.when(
        "object", t.mapping_of(t.when("number", t.NON_NEGATIVE, by_class)), t.choice("balanced")
    )
    return _settings(
        epochs=(t.COUNT, "Passes over the training rows; 10 by default."),
        batch_size=(t.COUNT, "Rows in a step, over all devices; 32 by default."),
        shuffle=(t.BOOLEAN, "A new order in each epoch; true by default."),
        steps_per_epoch=(t.COUNT, "Steps in an epoch; by default one pass."),
        class_weight=(class_weight, "`balanced`, or a weight for each class; either may be by output."),
        monitor=(t.TEXT, "The log key that says which epoch is best; `val_loss`, else `loss`."),
        mode=(t.choice("min", "max", "auto"), "Whether the monitored value should fall or rise."),
        keep=(t.choice("best", "last"), "Which weights the run keeps."),
        precision=(
            t.choice("float32", "mixed_bfloat16", "mixed_float16"),
            "The type that layers compute in.",
        ),
        plan=(t.choice(*PLANS), "How the steps execute. It never changes the mathematics."),
        distribute=(
            t.choice("auto", "none", "mirrored", "multi_worker"),
            "Which devices and machines train.",
        ),
        phases=(
            t.list_of(t.record(phase, ("epochs",)), minItems=1),
            "Stages of training, as for fine-tuning.",
        ),
    )


def _sweep() -> Schema:
    bound = t.typed("a number", "number", "integer")
    span = t.record({"low": bound, "high": bound, "log": t.BOOLEAN, "step": bound}, ("low", "high"))
    choices = t.list_of(t.ANY, "a list of choices, or `{low, high}`", minItems=1)
    return _settings(
        trials=(t.COUNT, "How many runs to try."),
        params=(t.mapping_of(t.when("object", span, choices), minProperties=1), "The params to search."),
        sampler=(t.choice("tpe", "random", "grid"), "How the next trial is chosen."),
        prune=(t.BOOLEAN, "Stop trials that fall behind."),
    )


def _sections() -> dict[str, Schema]:
    shape = t.when(
        "array", {"items": t.nullable(t.COUNT)}, t.typed("a shape, such as [28, 28, 1]", "integer", minimum=1)
    )
    tensor = t.when("object", t.record({"shape": shape, "dtype": t.DTYPE}), shape)
    inputs = t.mapping_of(tensor, "a mapping from names to shapes", minProperties=1)
    model = {
        "inputs": described(inputs, "Shapes without the batch axis."),
        "layers": _LAYERS,
        "outputs": _OUTPUTS,
    }
    parts = t.mapping_of(t.nullable(t.record(PART_KEYS)))
    metrics = t.list_of(t.kind("metric"), "a list of metrics")
    by_output = t.mapping_of(t.one_or_list(t.kind("metric")))
    fresh = described(_LAYER_PATHS, "Layers that start anew, such as a head for other classes.")
    partial_weights = t.record({"path": t.PATH, "except": fresh}, ("path",))
    folder_name = r"^(?!\.\.?$)[^/\\\x00-\x1f]{1,100}$"
    return _settings(
        **{"$schema": (t.TEXT, "Where an editor finds this schema.")},
        specc=(t.choice(FORMAT_VERSION), "The version of the spec format."),
        name=(
            t.typed("one segment of a path", "string", "integer", pattern=folder_name),
            "Runs go to runs/NAME.",
        ),
        description=(t.TEXT, "What the model is for."),
        seed=(
            t.typed("a whole number from 0 to 2147483647", "integer", minimum=0, maximum=2**31 - 1),
            "Seeds all randomness.",
        ),
        extends=(t.PATH, "A spec that this one changes."),
        params=(_PARAMS, _PARAMS["description"]),
        data=(_data(), "The rows, and how they are split and encoded."),
        blocks=(parts, "Templates: each use gets new weights."),
        shared=(parts, "Sub-models: one set of weights, however often they are used."),
        model=(t.record(model), "The graph."),
        weights=(t.when("object", partial_weights, t.PATH), "A weights file or a run to start from."),
        loss=(_loss(), "One loss, or one for each output by name."),
        loss_weights=(
            t.when("object", t.mapping_of(t.NON_NEGATIVE), t.NON_NEGATIVE),
            "Each output's share of the loss.",
        ),
        metrics=(t.when("object", by_output, metrics), "For every output, or for each by name."),
        optimizer=(t.kind("optimizer"), "Adam by default."),
        callbacks=(t.list_of(t.kind("callback"), "a list of callbacks"), "Keras callbacks."),
        train=(_train(), "How to train."),
        export=(t.list_of(t.choice(*EXPORTS), "a list of formats"), "More formats to write after training."),
        sweep=(_sweep(), "What `specc sweep` searches."),
    )["properties"]


def _settings(**settings: tuple[Schema, str]) -> Schema:
    """A mapping in which `null` stands for a setting that is not there, as it does under `extends`."""
    return t.record({name: described(t.nullable(schema), text) for name, (schema, text) in settings.items()})
