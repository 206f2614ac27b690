"""What a finished run says last: its scores, and where its files are."""

from specc.diagnostics import printable
from specc.runs.folder import Run
from specc.runs.scores import aligned, shown

_PURPOSES = {
    "model.keras": "the trained model; opens with keras.saving.load_model",
    "model.yaml": "its graph, for model_from_yaml",
    "weights.h5": "its weights, for load_weights",
    "model.json": "its graph as JSON",
    "saved_model": "a SavedModel that takes raw fields",
    "model.onnx": "the model for ONNX Runtime",
    "model.tflite": "the model for LiteRT",
    "report.html": "curves, graph and evaluation",
    "metrics.json": "the scores above",
    "history.csv": "a row for each epoch",
    "spec.yaml": "the resolved spec; `specc train` on it repeats the run",
}


def closing_text(run: Run) -> str:
    record, metrics = run.record(), run.metrics()
    kept = f"Kept epoch {record.kept_epoch} of {record.epochs}"
    if record.keep == "best":
        kept += f", the best by {record.monitor}"
    if record.stopped_by:
        kept += f"; stopped by {record.stopped_by}"
    names = list(next(iter(metrics.values())))
    scores = [
        ["", *names],
        *([split, *(shown(row[name]) for name in names)] for split, row in metrics.items()),
    ]
    files = [
        [str(run.folder / name), purpose]
        for name, purpose in _PURPOSES.items()
        if (run.folder / name).exists()
    ]
    return f"{printable(kept)}.\n\n{aligned(scores)}\n\n{aligned(files)}"
