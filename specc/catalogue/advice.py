"""What to write in place of a name that is refused, old, or in the wrong place."""

import re

_NOT_A_KIND = "it is a base class; pick one of its kinds, or subclass it in a `--code` file"
_FOREIGN = "it would run foreign code; wrap it in a layer in a `--code` file"
_CHECKPOINTS = "remove it: every run keeps checkpoints, and `specc train --resume RUN` carries on"
_BUILT_IN = "remove it: every run shows its progress and writes history.csv"

REFUSED = {
    "RemoteMonitor": "a spec never sends data anywhere; write a callback in a `--code` file",
    "BackupAndRestore": _CHECKPOINTS,
    "OrbaxCheckpoint": _CHECKPOINTS,
    "LambdaCallback": "it takes Python functions; write a callback in a `--code` file",
    "History": _BUILT_IN,
    "ProgbarLogger": _BUILT_IN,
    "LossScaleOptimizer": "name the inner optimizer; `train.precision: mixed_float16` scales the loss",
    "MultiOptimizer": "it takes Python objects; build it in a `--code` file, or use `train.phases`",
    "MeanMetricWrapper": "write the metric as `Lambda`",
    "Mean": "it takes no target; write `{Lambda: y_pred}`",
    "Sum": "it takes no target; write the metric as `Lambda`",
    "Equalization": "Keras cannot put it in a graph; use `ContrastLimitedAdaptiveHistogramEqualization`",
    "InputLayer": "give the shape under `model.inputs`",
    "MaxNumBoundingBoxes": "it takes a mapping of images and boxes; call it from a layer in a `--code` file",
    **dict.fromkeys(["TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"], _FOREIGN),
    **dict.fromkeys(
        """Layer Wrapper Optimizer LearningRateSchedule Loss Metric Callback CallbackList Initializer
        Regularizer Constraint""".split(),  # noqa: SIM905
        _NOT_A_KIND,
    ),
}

_RENAMED = {
    "lr": "learning_rate", "nb_epoch": "epochs", "nb_filter": "filters", "filter_length": "kernel_size",
    "border_mode": "padding", "subsample": "strides", "subsample_length": "strides",
    "pool_length": "pool_size", "stride": "strides", "init": "kernel_initializer", "output_dim": "units",
    "p": "rate", "bias": "use_bias", "W_regularizer": "kernel_regularizer",
    "b_regularizer": "bias_regularizer", "dropout_W": "dropout", "W_constraint": "kernel_constraint",
    "dropout_U": "recurrent_dropout", "dim_ordering": "data_format",
    "inner_activation": "recurrent_activation", "alpha": "negative_slope", "l": "l2",
    "epsilon": "min_delta", "samples_per_epoch": "steps_per_epoch", "acc": "accuracy", "CuDNNLSTM": "LSTM",
    "CuDNNGRU": "GRU", "Deconvolution2D": "Conv2DTranspose", "AtrousConvolution2D": "Conv2D",
    "GroupQueryAttention": "GroupedQueryAttention",
}  # fmt: skip

_INPUT_SHAPE = "give the shape under `model.inputs`, or leave it to the data"
_GONE = {
    **dict.fromkeys(["input_shape", "batch_input_shape", "input_dim", "input_length", "Input"], _INPUT_SHAPE),
    **dict.fromkeys(["nb_row", "nb_col"], "write `kernel_size: [rows, columns]`"),
    "decay": "Keras ignores it; write `learning_rate: {InverseTimeDecay: {...}}`, or `weight_decay`",
    "period": "write `save_freq`, in batches",
    "validation_split": "write `split: {validation: 0.2}` under `data`",
    "Merge": "write `Concatenate`, `Add` or another merging layer, with a list as `from`",
    "Sequential": "list its layers, or name them under `blocks`",
}


def todays_spelling(name: str) -> str:
    """What an earlier Keras's name became; the name itself if it was never renamed."""
    return _RENAMED.get(name) or re.sub(
        r"Pool(?=\dD)", "Pooling", name.replace("Convolution", "Conv").replace("AvgPool", "AveragePool")
    )


def replacement(name: str) -> str | None:
    """What to do about a name that has no successor."""
    return _GONE.get(name)
