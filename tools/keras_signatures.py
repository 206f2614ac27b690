"""Read the kinds and their arguments from the installed Keras."""

import inspect
from typing import Any

import keras
from keras.src.utils.naming import to_snake_case

from specc.catalogue.advice import REFUSED

FAMILIES = {
    "layer": (keras.layers, keras.Layer),
    "optimizer": (keras.optimizers, keras.Optimizer),
    "schedule": (keras.optimizers.schedules, keras.optimizers.schedules.LearningRateSchedule),
    "loss": (keras.losses, keras.Loss),
    "metric": (keras.metrics, keras.Metric),
    "callback": (keras.callbacks, keras.callbacks.Callback),
    "initializer": (keras.initializers, keras.Initializer),
    "regularizer": (keras.regularizers, keras.Regularizer),
    "constraint": (keras.constraints, keras.constraints.Constraint),
}

# Arguments that specc sets itself, or that take Python objects or paths outside the run.
LEFT_OUT = {
    "layer": {"name", "trainable", "weights", "quantization_config"},
    "application": {"name", "input_tensor", "input_shape"},
    "callback": {"embeddings_metadata"},
}

# Keras takes these through **kwargs, where no signature shows them.
HIDDEN = {
    "layer": {"dtype": None, "activity_regularizer": None},
    "RNN": {"zero_output_for_mask": False},
}

SHORT_NAMES = {
    "MeanSquaredError": ["mse", "MSE"],
    "MeanAbsoluteError": ["mae", "MAE"],
    "MeanAbsolutePercentageError": ["mape", "MAPE"],
    "MeanSquaredLogarithmicError": ["msle", "MSLE"],
    "KLDivergence": ["kld", "KLD"],
    "BinaryCrossentropy": ["bce", "BCE"],
    "L1L2": ["l1_l2"],
    "RandomUniform": ["uniform"],
    "RandomNormal": ["normal"],
}


def read_signatures() -> dict[str, Any]:
    found: dict[str, Any] = {
        family: {
            name: _signature(family, kind)
            for name, kind in sorted(vars(module).items())
            if inspect.isclass(kind) and issubclass(kind, base) and name == kind.__name__
            if name not in REFUSED and name != "Lambda"
        }
        for family, (module, base) in FAMILIES.items()
    }
    found["application"] = {
        name: {"arguments": _arguments("application", function)}
        for name, function in sorted(vars(keras.applications).items())
        if inspect.isfunction(function)
    }
    # `threshold` has required arguments, so it cannot stand as a bare name.
    others = ("get", "serialize", "deserialize", "threshold")
    found["activations"] = [name for name in dir(keras.activations) if name[0] != "_" and name not in others]
    return found


def _signature(family: str, kind: Any) -> dict[str, Any]:
    name = kind.__name__
    signature: dict[str, Any] = {"arguments": _arguments(family, kind.__init__)}
    hidden = HIDDEN.get(family, {}) | (HIDDEN["RNN"] if issubclass(kind, keras.layers.RNN) else {})
    for argument, default in hidden.items():
        signature["arguments"].setdefault(argument, {"default": default})
    if family == "layer":
        signature["call"] = list(_parameters(kind.call))
    elif family == "optimizer":
        signature["aliases"] = [name.lower()]
    elif family not in ("schedule", "callback") and name != "Accuracy":
        signature["aliases"] = list(dict.fromkeys([to_snake_case(name), *SHORT_NAMES.get(name, [])]))
    if family == "metric":
        signature["arguments"]["name"]["default"] = signature["arguments"]["name"][
            "default"
        ] or to_snake_case(name)
    return signature


def _arguments(family: str, function: Any) -> dict[str, Any]:
    return {
        name: {} if parameter.default is parameter.empty else {"default": parameter.default}
        for name, parameter in _parameters(function).items()
        if name not in LEFT_OUT.get(family, ())
    }


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    return {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self" and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }
