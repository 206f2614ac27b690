"""The type of each of Keras's arguments, which its signatures do not state."""

from typing import Any

from specc.catalogue import value_types as t
from specc.catalogue.value_types import Schema

_COUNTS = t.one_or_list(t.COUNT)
_NUMBERS = t.one_or_list(t.NUMBER)
_MODE = t.choice("auto", "min", "max")

# By `Kind.argument`, `family.argument` or `argument`; the most exact one wins.
_TYPES: list[tuple[Schema, str]] = [
    (t.COUNT, """units filters groups depth_multiplier input_dim output_dim num_heads key_dim value_dim
        head_dim num_query_heads num_key_value_heads height width n num_bins num_tokens max_tokens lora_rank
        fft_length frame_length frame_step output_sequence_length sequence_length sliding_window num_classes
        num_labels top_k k gradient_accumulation_steps ema_overwrite_frequency decay_steps first_decay_steps
        classes max_number power_iterations RandomPosterization.factor"""),
    (t.typed("a whole number from 1 to 5000", "integer", minimum=1, maximum=5000),
        "num_thresholds metric.num_classes"),
    (t.NATURAL, "seed patience cooldown start_from_epoch warmup_steps verbose class_id histogram_freq"),
    (t.INTEGER, "ignore_class IntegerLookup.mask_token"),
    (t.NUMBER, """max_value min_value threshold mask_value fill_value baseline initial_value_threshold
        max_freq lora_alpha logit_soft_cap"""),
    (t.POSITIVE, """clipnorm clipvalue global_clipnorm loss_scale_factor decay_rate warmup_target
        adam_lr_ratio"""),
    (t.NON_NEGATIVE, "weight_decay min_delta min_lr initial_learning_rate epsilon stddev l1 l2"),
    (t.RATE, "layer.rate dropout recurrent_dropout dropout_rate beta_1 beta_2 callback.factor"),
    (t.FRACTION, "momentum rho label_smoothing precision recall sensitivity specificity"),
    (t.BOOLEAN, "flash_attention ragged sparse"),
    (t.TEXT, "equation bias_axes monitor name filepath filename log_dir mask_token bounding_box_format"),
    (t.nullable(t.TEXT), "STFTSpectrogram.window"),
    (_COUNTS, "kernel_size strides pool_size dilation_rate size output_size ngrams tile_grid_size"),
    (t.one_or_list(t.INTEGER), "axis shared_axes attention_axes input_axes output_axes salt"),
    (t.one_or_list(t.one_or_list(t.INTEGER)), "axes"),
    (t.one_or_list(t.NATURAL), "output_padding profile_batch"),
    (t.one_or_list(t.nullable(t.INTEGER)), "output_shape noise_shape"),
    (t.one_or_list(t.one_or_list(t.NATURAL)), """cropping ZeroPadding1D.padding ZeroPadding2D.padding
        ZeroPadding3D.padding"""),
    (t.list_of(t.INTEGER, "a list of whole numbers"), "target_shape dims boundaries target_class_ids"),
    (t.list_of(t.NUMBER, "a list of numbers"), "value_range bin_boundaries values label_weights idf_weights"),
    (t.list_of(t.typed("a word or a whole number", "string", "integer")), "vocabulary"),
    (_NUMBERS, """layer.factor height_factor width_factor x_factor y_factor brightness_factor contrast_factor
        saturation_factor hue_factor addition_factor threshold_factor offset sigma thresholds loss.alpha
        Rescaling.scale RandomErasing.scale RandomElasticTransform.scale RandomErasing.fill_value
        layer.mean variance"""),
    (t.one_or_list(_NUMBERS), "value"),
    (t.ACTIVATION, "activation recurrent_activation classifier_activation"),
    (t.kind("inner_layer"), "layer backward_layer"),
    (t.one_or_list(t.kind("inner_layer")), "cell"),
    (t.list_of(t.kind("inner_layer"), minItems=1), "cells layers"),
    (t.when("number", t.POSITIVE, t.kind("schedule")), "learning_rate"),
    (t.EXPRESSION, "schedule"),
    (t.list_of(t.TEXT), "exclude_layers"),
    (t.mapping_of(t.NUMBER), "renorm_clipping"),
    (t.nullable(t.typed("imagenet, null or a path", "string", format="weights")), "application.weights"),
    (t.when("integer", t.COUNT, t.choice("epoch")), "save_freq"),
    (t.when("integer", t.COUNT, t.choice("epoch", "batch")), "update_freq"),
    (t.kind("dtype"), "dtype reverse_dtype"),
    (t.choice("valid", "same"), "padding"),
    (t.choice("valid", "same", "causal"), "Conv1D.padding"),
    (t.choice("channels_last", "channels_first"), "data_format"),
    (t.choice("concat", "sum", "mul", "ave", None), "merge_mode"),
    (t.choice("constant", "reflect", "wrap", "nearest"), "fill_mode"),
    (t.choice("nearest", "bilinear", "bicubic", "lanczos3", "lanczos5", "area", "gaussian"), "interpolation"),
    (t.choice("horizontal", "vertical", "horizontal_and_vertical"), "RandomFlip.mode"),
    (t.choice("int", "one_hot", "multi_hot", "count", "tf_idf"), "output_mode"),
    (t.choice("lower_and_strip_punctuation", "lower", "strip_punctuation", None), "standardize"),
    (t.choice("whitespace", "character", None), "split"),
    (t.choice("sum_over_batch_size", "sum", "mean", "mean_with_sample_weight"), "reduction"),
    (t.choice("micro", "macro", "weighted"), "average"),
    (t.choice("ROC", "PR"), "curve"),
    (t.choice("avg", "max"), "pooling"),
    (t.choice("dot", "concat"), "score_mode"),
    (t.choice("auto", True, False), "use_cudnn"),
    (t.choice("fan_in", "fan_out", "fan_avg"), "VarianceScaling.mode"),
    (t.choice("truncated_normal", "untruncated_normal", "uniform"), "distribution"),
    (_MODE, "callback.mode"),
]  # fmt: skip
_BY_NAME = {name: schema for schema, names in _TYPES for name in names.split()}
_BY_DEFAULT = {bool: t.BOOLEAN, int: t.INTEGER, float: t.NUMBER, str: t.TEXT}

# Kinds with no required argument whose first argument is nevertheless the one that people set.
_FIRST_IS_MAIN = (
    "Pooling", "UpSampling", "Padding", "Cropping", "Concatenate", "Softmax", "LeakyReLU", "ELU", "Masking",
    "RandomFlip", "GroupNormalization", "CategoryEncoding", "Discretization", "Huber", "Constant", "L1", "L2",
    "MaxNorm", "TopK", "TensorBoard",
)  # fmt: skip


def argument_type(family: str, kind: str, argument: str, facts: dict[str, Any]) -> Schema:
    for name in (f"{kind}.{argument}", f"{family}.{argument}", argument):
        if name in _BY_NAME:
            return _BY_NAME[name]
    suffix = argument.rpartition("_")[2]
    if suffix in ("initializer", "regularizer", "constraint"):
        return t.kind(suffix)
    # A KeyError here means that a new Keras has an argument which `_TYPES` must learn.
    return _BY_DEFAULT[type(facts.get("default"))]


def main_argument(family: str, kind: str, arguments: list[str], required: list[str]) -> str | None:
    if required:
        return required[0] if len(required) == 1 else None
    if family == "optimizer":
        return "learning_rate"
    named = any(part in kind for part in _FIRST_IS_MAIN) and not kind.startswith(("Global", "L1L2"))
    return arguments[0] if named else None
