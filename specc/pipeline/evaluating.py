"""A trained model's scores on held-out rows or on new data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specc.diagnostics import Diagnostic, Position, announce, error
from specc.pipeline.opening import Trained, open_trained

if TYPE_CHECKING:
    from specc.data import Examples
    from specc.data.scoring import Tally


@dataclass(frozen=True)
class Evaluation:
    data: str  # a split's name, or the files
    rows: int
    metrics: Mapping[str, Any]  # by Keras's names
    classes: Mapping[
        str, Mapping[str, Any]
    ]  # by output: `per_class`, and `confusion_matrix[true][predicted]`
    errors: Mapping[str, Mapping[str, float]]  # by column, in its own unit


def evaluate(
    source: Path,
    data: Sequence[str] = (),
    split: str | None = None,
    code: Sequence[Path] = (),
    overrides: Sequence[str] = (),
) -> Evaluation:
    trained = open_trained(source, code, overrides)

    from specc.checks.data_fit import check_examples
    from specc.data.labelled import load_labelled
    from specc.training import fitting

    spec = trained.spec
    if trained.fitted is None or not any(objective.loss for objective in spec.objectives.values()):
        message = "scores need a spec with `data` and a `loss`"
        raise error("missing-key", message, Position(str(source)), "add them; `specc predict` needs neither")
    if data:
        name, (examples, notes) = " ".join(data), load_labelled(spec, trained.code, trained.fitted, data)
        announce(notes)
    else:
        name, examples = _held_out(trained, trained.fitted, split)
    check_examples(spec, trained.network, examples)
    announce(examples.encoded.warnings)
    metrics = fitting.evaluate(trained.network, examples, batch_size=spec.train.batch_size)
    tally = _tally(trained, examples)
    classes = {
        output: {
            "per_class": counts.per_class(),
            "confusion_matrix": None if counts.matrix is None else counts.matrix.tolist(),
        }
        for output, counts in tally.classes.items()
    }
    errors = {column: found.scores() for column, found in tally.errors.items()}
    return Evaluation(name, examples.rows, metrics, classes, errors)


def _held_out(trained: Trained, fitted: Mapping[str, Any], split: str | None) -> tuple[str, Examples]:
    from specc.data import load_split

    run = trained.run
    known = run.record().data_fingerprint if run else {}
    for name in [split] if split else [name for name in ("test", "validation") if name in known or not run]:
        if examples := load_split(trained.spec, trained.code, fitted, name):
            if run and known.get(name) != examples.fingerprint:
                message = f"the {name} rows are not those of the run, and it may have trained on some of them"
                help = "put the data back, or give new data as an argument"
                announce([Diagnostic("changed-data", message, trained.spec.at("data"), help, "warning")])
            return name, examples
    message = f"there are no {split or 'test or validation'} rows"
    help = "give the data to score as an argument, or score the training rows with `--split train`"
    raise error("empty-split", message, trained.spec.at("data"), help)


def _tally(trained: Trained, examples: Examples) -> Tally:
    from specc.data import Codec
    from specc.data.batches import Arrays, Pass
    from specc.data.scoring import Tally
    from specc.training import fitting

    tally, batch_size = (
        Tally(Codec.of(trained.fitted, trained.spec, trained.network)),
        trained.spec.train.batch_size,
    )
    for chunk in examples.chunks(Pass(batch_size)):  # unshuffled, so its arrays are in order
        start = 0
        for outputs in fitting.predict(trained.network, Arrays(chunk.arrays.inputs), batch_size=batch_size):
            stop = start + len(next(iter(outputs.values())))
            for name, targets in chunk.arrays.targets.items():
                tally.add(name, outputs[name], targets[start:stop])
            start = stop
    return tally
