"""Choosing between the `loop` and `xla` plans: by rule, or with a stopwatch."""

import time
from collections.abc import Sequence
from itertools import pairwise, repeat

import keras

from specc.training.costs import census_of
from specc.training.pausing import Hooks
from specc.training.runners import LoopRunner
from specc.training.steps import Step
from specc.training.windows import Feed

_TRIAL_SECONDS = 0.3


def plan_by_rule(step: Step, feed: Feed, steps: int) -> str:
    """XLA, where what it saves on `steps` steps pays for compiling."""
    if step.cluster.replicas > 1:
        return "loop"
    census = census_of(step.function.graph, feed.rows_in_batch)
    return "xla" if census.suits_xla and steps * census.saved_per_step > census.compiling else "loop"


def plan_by_trial(step: Step, feed: Feed, variables: Sequence[keras.Variable]) -> str:
    """The plan with the faster step. Both are compiled by then, and the variables are put back."""
    if step.cluster.replicas > 1:
        return "loop"
    before = [variable.value.numpy() for variable in variables]
    runners = [LoopRunner(step, plan) for plan in ("loop", "xla")]
    try:
        return min(runners, key=lambda runner: _seconds_per_step(runner, feed)).plan
    finally:
        for variable, value in zip(variables, before, strict=True):
            variable.assign(value)


def _seconds_per_step(runner: LoopRunner, feed: Feed) -> float:
    window = next(feed.windows())
    marks: list[tuple[float, int]] = []

    def after(done: int) -> bool:
        marks.append((time.perf_counter(), done))
        return marks[-1][0] - marks[0][0] > _TRIAL_SECONDS and len(marks) > 2

    runner.walk(repeat(window), Hooks(after=after))
    return min((end - start) / (done - before) for (start, before), (end, done) in pairwise(marks))
