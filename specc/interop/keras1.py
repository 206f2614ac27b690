"""Keras 1's names for layers and arguments, in today's words."""

import re
from typing import Any

_KINDS = {
    "TimeDistributedDense": "Dense",
    "Deconvolution2D": "Conv2DTranspose",
    "Deconvolution3D": "Conv3DTranspose",
    "SeparableConvolution2D": "SeparableConv2D",
}
_ARGUMENTS = {
    "nb_filter": "filters", "filter_length": "kernel_size", "subsample": "strides",
    "subsample_length": "strides", "stride": "strides", "pool_length": "pool_size", "length": "size",
    "border_mode": "padding", "atrous_rate": "dilation_rate", "bias": "use_bias", "p": "rate",
    "sigma": "stddev", "inner_activation": "recurrent_activation", "inner_init": "recurrent_initializer",
    "beta_init": "beta_initializer", "gamma_init": "gamma_initializer", "dropout_W": "dropout",
    "dropout_U": "recurrent_dropout", "U_regularizer": "recurrent_regularizer",
    "b_regularizer": "bias_regularizer", "b_constraint": "bias_constraint",
}  # fmt: skip
_INITIALIZERS = {
    "zero": "zeros",
    "one": "ones",
    "uniform": "random_uniform",
    "normal": "random_normal",
}
_MERGES = {
    "sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum", "concat": "Concatenate",
    "dot": "Dot", "cos": "Dot",
}  # fmt: skip
_FORMATS = {"th": "channels_first", "tf": "channels_last"}
_SPATIAL = re.compile(r"(ZeroPadding|UpSampling|Cropping|SpatialDropout|Global\w+Pooling)[23]D")


def upgrade_layer(kind: str, config: dict[str, Any], ordering: str | None) -> tuple[str, dict[str, Any]]:
    """`ordering` is the `dim_ordering` of the file's other layers: some layers did not record their own."""
    if kind == "Merge":
        return _merge(config)
    kind = _KINDS.get(kind) or re.sub(r"^(Atrous)?Convolution", "Conv", kind)
    weight = {"Embedding": "embeddings", "PReLU": "alpha"}.get(kind, "kernel")
    names = _ARGUMENTS | {"W_regularizer": f"{weight}_regularizer", "W_constraint": f"{weight}_constraint"}
    names["init"] = "depthwise_initializer" if kind == "SeparableConv2D" else f"{weight}_initializer"
    if kind != "Embedding":
        names["output_dim"] = "units"
    config = {names.get(key, key): value for key, value in config.items()}
    sizes = [config.pop(key) for key in ("nb_row", "nb_col") if key in config]
    sizes += [config.pop(f"kernel_dim{axis}") for axis in "123" if f"kernel_dim{axis}" in config]
    if sizes:
        config["kernel_size"] = sizes
    if own := config.pop("dim_ordering", ordering if _SPATIAL.fullmatch(kind) else None):
        config["data_format"] = _FORMATS.get(own)
    if "forget_bias_init" in config:
        config["unit_forget_bias"] = config.pop("forget_bias_init") == "one"
    if kind == "BatchNormalization" and config.get("mode") == 0:
        del config["mode"]
    if kind == "Conv2DTranspose":
        config.pop("output_shape", None)  # it follows from the other arguments
    config.pop("consume_less", None)
    return kind, {key: _upgrade_value(key, value) for key, value in config.items()}


def _merge(config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    mode, kept = config.get("mode"), {"name": config.get("name")}
    if config.get("mode_type", "raw") != "raw" or mode not in _MERGES:
        return "Lambda", kept
    if mode == "concat":
        kept["axis"] = config.get("concat_axis", -1)
    elif _MERGES[mode] == "Dot":
        kept |= {"axes": config.get("dot_axes", -1), "normalize": mode == "cos"}
    return _MERGES[mode], kept


def _upgrade_value(key: str, value: Any) -> Any:
    if key.endswith("_initializer") and isinstance(value, str):
        return _INITIALIZERS.get(value, value)
    if not isinstance(value, dict) or "class_name" in value or "name" not in value:
        return value
    config = {{"m": "max_value"}.get(key, key): item for key, item in value.items() if key != "name"}
    penalty = re.fullmatch(r"(Weight|Activity|L1L2)Regularizer", value["name"])
    return {"class_name": "L1L2" if penalty else value["name"], "config": config}
