"""Building a spec only to check it: on its data, or on stand-ins for their sizes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from specc.compiler import Code
from specc.compiler.weights import check_weights
from specc.data import Dataset, stand_in_facts
from specc.data.binding import binding
from specc.diagnostics import Diagnostic, SpeccError
from specc.pipeline.building import check, dataset_of, fitted_in_run
from specc.spec import DataFacts, Spec

_UNCHECKED = "data-unchecked"
_NEED_EXACT_SIZES = (
    "Reshape",
    "Add",
    "Subtract",
    "Multiply",
    "Average",
    "Maximum",
    "Minimum",
    "Dot",
    "Lambda",
)


class TrialBuilds:
    def __init__(self, code_files: Sequence[Path], read_data: bool) -> None:
        self._code, self._read_data = Code(code_files), read_data
        self._last: tuple[object, Dataset] | None = None

    def of(self, spec: Spec) -> list[Diagnostic]:
        if spec.data is None:
            return self._build(spec, DataFacts(), None)
        message = "the data were not read, so labels, ids, shapes and gaps in them are unchecked"
        unread = [Diagnostic(_UNCHECKED, message, spec.at("data"), None, "note")]
        if self._read_data:
            try:
                return self._on_data(spec)
            except SpeccError as failure:
                if failure.diagnostics[0].code != "data-not-fetched":
                    unread = list(failure.diagnostics)
        try:
            return [*unread, *self._on_stand_ins(spec)]
        except SpeccError as failure:
            return [*unread, *failure.diagnostics]

    def _on_data(self, spec: Spec) -> list[Diagnostic]:
        """The specs of a project tend to share their data, which are then read once."""
        train = spec.train
        settings = (
            spec.seed,
            spec.weights,
            spec.fresh,
            train.batch_size,
            train.steps_per_epoch,
            train.class_weight,
        )
        key = (spec.data, binding(spec), *settings)
        # What is found must point into this spec, so only a clean result can rest on another's data.
        if self._last and self._last[0] == key and not self._build(spec, self._last[1].facts, self._last[1]):
            return []
        self._last = None
        self._last = key, (dataset := dataset_of(spec, self._code, fetch=False))
        return self._build(spec, dataset.facts, dataset)

    def _on_stand_ins(self, spec: Spec) -> list[Diagnostic]:
        """What only a stand-in has caused, or its absence, is no mistake of the spec's."""
        facts = stand_in_facts(spec)
        found = self._build(spec, facts, None)
        sized = {layer.position.line for layer in spec.all_layers() if layer.kind.name in _NEED_EXACT_SIZES}
        suspects = [
            each
            for each in found
            if each.code in ("shape", "expression") and each.position and each.position.line in sized
        ]
        constant = self._build(spec, _other_guess(spec, facts), None) if suspects else []

        def excused(mistake: Diagnostic) -> Diagnostic:
            if mistake.code != "unknown-shape" and (mistake not in suspects or mistake in constant):
                return mistake
            message = (
                "a size that only the data can tell matters here, so the layers from here on are unchecked"
            )
            return Diagnostic(_UNCHECKED, message, mistake.position, None, "note")

        return list(map(excused, found))

    def _build(self, spec: Spec, facts: DataFacts, dataset: Dataset | None) -> list[Diagnostic]:
        try:
            job = check(spec, self._code, facts, dataset, allocate=False)
            if spec.weights and self._read_data and (dataset or not spec.data) and not fitted_in_run(spec):
                check_weights(job.network, spec.weights, spec.at("weights"), spec.fresh)
        except SpeccError as failure:
            return list(failure.diagnostics)
        return list(job.warnings)


def _other_guess(spec: Spec, facts: DataFacts) -> DataFacts:
    guessed = {feed.port for feed in binding(spec) if feed.kind.name in ("columns", "text", "field", "array")}
    inputs = {
        name: replace(given, shape=(*given.shape[:-1], (given.shape[-1] or 0) + 1))
        if name in guessed
        else given
        for name, given in facts.inputs.items()
    }
    return DataFacts(inputs, {name: size + 1 for name, size in facts.sizes.items()})
