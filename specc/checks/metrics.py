"""Each metric against the task that its output's loss sets."""

from collections.abc import Iterator

from specc.catalogue import lookup
from specc.checks.losses import picks_one_class
from specc.compiler import Network, final_activation
from specc.compiler.monitors import metric_name
from specc.diagnostics import Diagnostic, warning
from specc.spec import Kind, Spec

_THRESHOLDED = ("Precision", "Recall", "Sensitivity", "Specificity", "True", "False", "AUC", "Binary")
_ONE_HOT = ("Categorical", "TopKCategorical", "OneHot", "F1Score", "FBetaScore", "KLDivergence")
_QUANTITIES = ("MeanAbsolute", "MeanSquared", "RootMean", "R2Score", "LogCosh", "Pearson", "Concordance")
_REGRESSION = ("Mean", "Huber", "LogCosh", "Poisson")


def check(spec: Spec, network: Network) -> Iterator[Diagnostic]:
    for output, objective in spec.objectives.items():
        tensor, names = network.outputs[output], {"loss"}
        for metric in objective.metrics:
            if (name := metric_name(metric)) in names:
                message = f"`{name}` is logged twice for '{output}'"
                yield Diagnostic(
                    "duplicate-name", message, metric.position, "give this metric another `name`"
                )
            names.add(name)
            if objective.loss and not metric.is_code and metric.name != "Lambda":
                yield from _misfit(metric, objective.loss, final_activation(tensor), tensor.shape[-1])


def _misfit(metric: Kind, loss: Kind, activation: str | None, width: int | None) -> Iterator[Diagnostic]:
    if found := _wrong_task(metric, loss, activation) or _wrong_scale(metric, loss, activation, width):
        yield Diagnostic("metric-mismatch", f"`{metric.name}` {found[0]}", metric.position, found[1])
    elif "TopK" in metric.name and width and _setting(metric, "k") >= width:
        message = f"the top {_setting(metric, 'k')} of {width} classes always hold the right one"
        yield warning("metric-mismatch", message, metric.position, "lower `k`")


def _wrong_task(metric: Kind, loss: Kind, activation: str | None) -> tuple[str, str] | None:
    name, sparse = metric.name, loss.name.startswith("Sparse")
    classifies = name == "accuracy" or name.startswith((*_THRESHOLDED, *_ONE_HOT, "Sparse"))
    if loss.name == "minimize":
        return "compares with a target, which this output lacks", "write `{Lambda: y_pred}` to log its mean"
    if name == "Accuracy":
        return "counts exact matches, which probabilities never are", "write `accuracy`, in lower case"
    if classifies and loss.name.startswith(_REGRESSION) and activation not in ("sigmoid", "softmax", None):
        return f"scores classes, but `{loss.name}` trains a quantity", "use `mae` or `r2_score`"
    if sparse and name.startswith((*_THRESHOLDED, *_ONE_HOT)):
        advice = (
            "use `accuracy` (`specc evaluate` scores each class), or `categorical_crossentropy` as the loss"
        )
        return "needs a target for each unit, but the targets are class numbers", advice
    if sparse and name.startswith(_QUANTITIES):
        return "would compare class numbers with probabilities", "use `accuracy`"
    if name.startswith("Sparse") and loss.name.startswith(("Categorical", "Binary")):
        return "needs class numbers as targets, which this loss does not take", "use `accuracy`"
    if name.endswith("CategoricalAccuracy") and loss.name.startswith("Binary") and activation != "softmax":
        return "picks one class, but the loss judges each label by itself", "use `accuracy`"
    if name == "BinaryAccuracy" and picks_one_class(loss):
        return "counts each wrong class that was not picked as a success", "use `accuracy`"
    return None


def _wrong_scale(
    metric: Kind, loss: Kind, activation: str | None, width: int | None
) -> tuple[str, str] | None:
    name, takes = metric.name, lookup("metric", metric.name)
    logits = bool(loss.arguments.get("from_logits"))
    if takes and "from_logits" in takes.arguments and (logits or activation in ("sigmoid", "softmax")):
        if logits != bool(_setting(metric, "from_logits")):
            given = "logits" if logits else "probabilities"
            return f"is given {given}", f"write `{{{name}: {{from_logits: {str(logits).lower()}}}}}`"
    elif (
        logits
        and name.startswith(_THRESHOLDED)
        and not {"threshold", "thresholds", "top_k"} & set(metric.arguments)
    ):
        return (
            "takes probabilities, but is given logits",
            "end the output in a sigmoid, and remove `from_logits`",
        )
    if name in ("F1Score", "FBetaScore") and _setting(metric, "threshold") is None:
        if width == 1 or (loss.name.startswith("Binary") and activation != "softmax"):
            return (
                "without a threshold picks the largest unit, whatever its value",
                "give it `threshold: 0.5`",
            )
    elif name in ("IoU", "MeanIoU") and _setting(metric, "sparse_y_pred"):
        advice = "use `BinaryIoU`" if width == 1 else "give it `sparse_y_pred: false`"
        return "takes class numbers, and would round the probabilities down to 0", advice
    return None


def _setting(metric: Kind, name: str) -> float:
    entry = lookup("metric", metric.name)
    return metric.arguments.get(name, entry and entry.arguments[name].default)
