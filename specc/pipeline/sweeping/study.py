"""The Optuna study: which trial comes next, which to prune, and how they all stand."""

import json
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from specc.pipeline.sweeping.space import Choices, Range, Space
from specc.pipeline.sweeping.workers import Verdict
from specc.runs.locks import FOREVER, locking
from specc.spec import Spec

_REDRAWS = 50
_STATES = {"COMPLETE": "finished", "PRUNED": "pruned", "RUNNING": "running", "FAIL": "failed"}  # best first


@dataclass(frozen=True)
class Claim:
    """A trial that this process alone is working on, for as long as `lock` is open."""

    number: int
    values: dict[str, Any]
    folder: Path
    trial: optuna.Trial
    lock: ExitStack


@dataclass(frozen=True)
class Standing:
    number: int
    state: str
    params: dict[str, Any]
    score: float | None
    epochs: int | None
    error: str | None
    folder: Path | None  # None for a trial that made no run, or made it on another machine


class Study:
    def __init__(
        self,
        storage: optuna.storages.RDBStorage,
        name: str,
        mode: str,
        spec: Spec,
        space: Space,
        folder: Path,
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._storage, self._seed, self._space, self._folder = storage, spec.seed, space, folder
        self._distributions = {name: _distribution(axis) for name, axis in space.axes.items()}
        self._study = optuna.create_study(
            storage=storage,
            study_name=name,
            direction="minimize" if mode == "min" else "maximize",
            pruner=optuna.pruners.MedianPruner(n_warmup_steps=max(2, spec.train.epochs // 5)),
            load_if_exists=True,
        )
        self._id = storage.get_study_id_from_name(name)

    def agreed(self, key: str, value: Any) -> Any:
        """What the first process to get here said."""
        if key not in self._study.user_attrs:
            self._study.set_user_attr(key, value)
        return self._study.user_attrs[key]

    def claim(self) -> Claim | None:
        """A trial that a killed process left in this folder, or else a new one, or else None."""
        with locking(self._folder / ".locks" / "study", FOREVER):
            trials = [trial for trial in self._trials() if trial.state != TrialState.WAITING]
            for trial in trials:
                begun_here = trial.state == TrialState.RUNNING and self._is_ours(trial)
                if begun_here and (claim := self._take(trial.number)):
                    return claim
            if len(trials) >= self._space.trials:
                return None
            number = self._study.ask().number
            if number >= self._space.trials:  # another machine has just taken the last one
                self._storage.set_trial_state_values(self._trial_id(number), TrialState.WAITING)
                return None
            return self._take(number)

    def should_prune(self, claim: Claim, epoch: int, value: float) -> bool:
        """A resumed trial repeats some epochs, and gets the same answers."""
        known = self._storage.get_trial(self._trial_id(claim.number))
        if epoch not in known.intermediate_values:
            claim.trial.report(value, epoch)
            if claim.trial.should_prune():
                claim.trial.set_user_attr("pruned_at", epoch)
        return claim.trial.user_attrs.get("pruned_at") == epoch

    def settle(self, claim: Claim, verdict: Verdict) -> Standing:
        claim.trial.set_user_attr(
            "verdict", {"score": verdict.score, "epochs": verdict.epochs, "error": verdict.error}
        )
        if verdict.error:
            told = self._study.tell(claim.trial, state=TrialState.FAIL)
        elif "pruned_at" in claim.trial.user_attrs:
            told = self._study.tell(claim.trial, state=TrialState.PRUNED)
        else:
            told = self._study.tell(claim.trial, verdict.score)
        claim.lock.close()
        return self._standing(told)

    def standings(self) -> list[Standing]:
        """The best first; a pruned trial ranks below all that were trained to the end."""
        sign = 1 if self._study.direction == optuna.study.StudyDirection.MINIMIZE else -1
        found = [self._standing(trial) for trial in self._trials() if trial.state != TrialState.WAITING]
        order = list(_STATES.values())
        return sorted(found, key=lambda it: (order.index(it.state), sign * (it.score or 0), it.number))

    def _take(self, number: int) -> Claim | None:
        lock = ExitStack()
        if not lock.enter_context(locking(self._lock_file(number))):
            lock.close()
            return None
        (self._folder / ".locks" / f"{number}.ours").touch()
        trial_id = self._trial_id(number)
        known = self._storage.get_trial(trial_id)
        if known.state != TrialState.RUNNING:  # its owner has settled it since we looked
            lock.close()
            return None
        point = (
            self._choose(known) | known.params
            if len(known.params) < len(self._distributions)
            else known.params
        )
        for name in point.keys() - known.params.keys():
            distribution = self._distributions[name]
            self._storage.set_trial_param(
                trial_id, name, distribution.to_internal_repr(point[name]), distribution
            )
        trial = optuna.Trial(self._study, trial_id)
        return Claim(number, self._space.values(point), self._run_folder(number), trial, lock)

    def _choose(self, trial: FrozenTrial) -> dict[str, Any]:
        """Seeded by the trial's number, so that a resumed sweep goes on as an unbroken one would."""
        if self._space.sampler == "grid":
            return self._space.grid_point(trial.number)
        seed = zlib.crc32(json.dumps([self._seed, trial.number]).encode())
        at_random = optuna.samplers.RandomSampler(seed)
        point = self._draw(
            optuna.samplers.TPESampler(seed=seed) if self._space.sampler == "tpe" else at_random, trial
        )
        tried = [other.params for other in self._trials()]
        for _ in range(_REDRAWS):  # the same params would give the same run
            if point not in tried:
                break
            point = self._draw(at_random, trial)
        return point

    def _draw(self, sampler: optuna.samplers.BaseSampler, trial: FrozenTrial) -> dict[str, Any]:
        joint = sampler.infer_relative_search_space(self._study, trial)
        point = sampler.sample_relative(self._study, trial, joint)
        for name, distribution in self._distributions.items():
            if name not in point:
                point[name] = sampler.sample_independent(self._study, trial, name, distribution)
        return point

    def _standing(self, trial: FrozenTrial) -> Standing:
        verdict, folder = trial.user_attrs.get("verdict", {}), self._run_folder(trial.number)
        return Standing(
            trial.number,
            _STATES[trial.state.name],
            self._space.values(trial.params),
            verdict.get("score"),
            verdict.get("epochs"),
            verdict.get("error"),
            folder if folder.exists() else None,
        )

    def _is_ours(self, trial: FrozenTrial) -> bool:
        embedded = self._storage.engine.name == "sqlite"
        return embedded or (self._folder / ".locks" / f"{trial.number}.ours").exists()

    def _trials(self) -> list[FrozenTrial]:
        return self._study.get_trials(deepcopy=False)

    def _trial_id(self, number: int) -> int:
        return self._storage.get_trial_id_from_study_id_trial_number(self._id, number)

    def _lock_file(self, number: int) -> Path:
        return self._folder / ".locks" / str(number)

    def _run_folder(self, number: int) -> Path:
        return self._folder / f"trial-{number:03}"


def _distribution(axis: Choices | Range) -> BaseDistribution:
    if isinstance(axis, Choices):
        return CategoricalDistribution(axis.texts)
    high = axis.at(axis.size - 1) if axis.size else axis.high
    if axis.whole:
        return IntDistribution(int(axis.low), int(high), axis.log, int(axis.step or 1))
    return FloatDistribution(axis.low, high, axis.log, axis.step)
