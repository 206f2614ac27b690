"""Check files and folders of specs. TensorFlow is imported only once a spec has passed the schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from specc.diagnostics import Collector, Diagnostic, Position, SpeccError
from specc.diagnostics.silencing import without_silenced
from specc.pipeline.sweeping.space import space_of
from specc.spec import Spec, load
from specc.spec.finding import base_of, find_specs, neighbours

if TYPE_CHECKING:
    from specc.pipeline.trial_builds import TrialBuilds

# What a base may leave to the specs that extend it.
_INCOMPLETE = (
    "missing-key", "missing-loss", "missing-file", "unknown-kind", "unknown-name", "unknown-param",
    "unknown-shape", "unknown-monitor", "unused-block", "unused-param", "data-size",
)  # fmt: skip


@dataclass(frozen=True)
class Findings:
    specs: int
    diagnostics: list[Diagnostic]


@dataclass(frozen=True)
class Validation:
    overrides: Sequence[str] = ()
    code_files: Sequence[Path] = ()
    read_data: bool = True

    def of_paths(self, paths: Sequence[Path]) -> Findings:
        files = dict.fromkeys(file for path in paths for file in _specs_at(path))
        found = {file: self.of_file(file) for file in files}
        problems = Collector()
        for file, diagnostics in found.items():
            incomplete = any(each.code in _INCOMPLETE for each in diagnostics)
            heirs = _heirs(file, list(files)) if incomplete else []
            problems.add(*(() if heirs else diagnostics))
            problems.add(*(each for heir in heirs if heir not in found for each in self.of_file(heir)))
        return Findings(len(files), problems.diagnostics)

    def of_file(self, path: Path) -> list[Diagnostic]:
        try:
            found = self._check(load(path, self.overrides))
        except SpeccError as failure:
            found = list(failure.diagnostics)
        return list(without_silenced(found))

    @cached_property
    def _trials(self) -> TrialBuilds:
        from specc.pipeline.trial_builds import TrialBuilds

        return TrialBuilds(self.code_files, self.read_data)

    def _check(self, spec: Spec) -> list[Diagnostic]:
        from specc.pipeline.exporting import check_exports

        problems = Collector()
        if spec.sweep:
            with problems.catching():
                space_of(spec)
        if self.read_data:  # a job that only lints need not have the extras
            with problems.catching():
                check_exports(spec)
        return [*problems.diagnostics, *self._trials.of(spec)]


def _specs_at(path: Path) -> list[Path]:
    if not path.is_dir() or (path / "run.json").exists():
        return [path]
    if found := list(find_specs(path)):
        return found
    advice = "a spec is a .yaml, .yml or .json file with `model` and `layers`"
    raise SpeccError([Diagnostic("no-specs", "this folder holds no spec", Position(str(path)), advice)])


def _heirs(base: Path, files: Sequence[Path]) -> list[Path]:
    own = base.resolve()
    candidates = {file.resolve(): file for file in (*neighbours(base), *files)}
    return [
        file for real, file in candidates.items() if base_of(file) == own and real not in (own, base_of(base))
    ]
