"""What a sweep searches, read from the spec's `sweep` section."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from specc.diagnostics import Collector, error, suggest
from specc.spec import Spec

DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Choices:
    texts: tuple[str, ...]  # as JSON: Optuna stores only scalars, and takes 1, 1.0 and true for the same

    @property
    def size(self) -> int:
        return len(self.texts)

    def at(self, index: int) -> str:
        return self.texts[index]


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    whole: bool
    log: bool = False
    step: float | None = None

    @property
    def size(self) -> int | None:
        """None where there is no end to the values."""
        if self.step is None and not self.whole:
            return None
        return int((_exact(self.high) - _exact(self.low)) // _exact(self.step or 1)) + 1

    def at(self, index: int) -> float:
        value = _exact(self.low) + index * _exact(self.step or 1)
        return int(value) if self.whole else float(value)


@dataclass(frozen=True)
class Space:
    axes: Mapping[str, Choices | Range]
    trials: int
    sampler: str
    prune: bool

    def grid_point(self, number: int) -> dict[str, Any]:
        """The last param changes fastest."""
        point = {}
        for name, axis in reversed(list(self.axes.items())):
            number, index = divmod(number, axis.size or 1)
            point[name] = axis.at(index)
        return point

    def values(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """A point as the study holds it, in the spec's own values."""
        return {
            name: json.loads(point[name]) if isinstance(axis, Choices) else _tidy(point[name])
            for name, axis in self.axes.items()
            if name in point
        }


def space_of(spec: Spec) -> Space:
    if not (spec.sweep and spec.sweep.get("params")):
        advice = "add, for example, `sweep: {trials: 20, params: {width: [32, 64]}}` over the spec's `params`"
        raise error("no-sweep", "this spec has nothing to search", spec.at("sweep"), advice)
    settings = spec.sweep
    axes = {name: _axis(written, spec.params.get(name)) for name, written in settings["params"].items()}
    _check(axes, spec, on_grid=settings.get("sampler") == "grid")
    size = math.prod(axis.size or math.inf for axis in axes.values())
    listed = all(isinstance(axis, Choices) for axis in axes.values())
    trials = settings.get("trials") or (
        size if listed or settings.get("sampler") == "grid" else DEFAULT_TRIALS
    )
    sampler = settings.get("sampler") or ("grid" if listed and trials >= size else "tpe")
    prune = sampler != "grid" if settings.get("prune") is None else settings["prune"]
    return Space(axes, int(min(trials, size)), sampler, prune)


def overrides_for(values: Mapping[str, Any]) -> tuple[str, ...]:
    """Each param is cleared first, or a mapping would be merged with the param's own."""
    settings = [
        f"params.{name}={json.dumps(it, ensure_ascii=False)}"
        for name, value in values.items()
        for it in (None, value)
    ]
    return (*settings, "sweep=null")


def _axis(written: Any, default: Any) -> Choices | Range:
    if not isinstance(written, Mapping):
        return Choices(tuple(dict.fromkeys(json.dumps(choice, ensure_ascii=False) for choice in written)))
    low, high, step = written["low"], written["high"], written.get("step")
    # `{low: 0, high: 1}` for a param of 0.2 is a range of rates, not the choice of 0 or 1.
    whole = all(isinstance(number, int) for number in (low, high, step or 1)) and not isinstance(
        default, float
    )
    return Range(low, high, whole, bool(written.get("log")), step)


def _check(axes: Mapping[str, Choices | Range], spec: Spec, on_grid: bool) -> None:
    found, written = Collector(), spec.tree.tree.get("sweep").get("params")
    for name, axis in axes.items():
        place = written.get(name).key_place if written and written.get(name) else spec.at("sweep")
        if name not in spec.params:
            advice = suggest(name, spec.params, "the spec's params")
            found.error("unknown-param", f"the sweep's `{name}` is not a param", place, advice)
        elif isinstance(axis, Range) and (fault := _fault(axis, on_grid)):
            found.error("sweep-range", f"the range of `{name}` cannot be searched", place, fault)
    found.raise_if_failed()


def _fault(span: Range, on_grid: bool) -> str | None:
    if not -math.inf < span.low < span.high < math.inf:
        return "`low` must be below `high`, and both finite"
    if span.step is not None and not 0 < span.step <= span.high - span.low:
        return "`step` must be above 0, and fit between `low` and `high`"
    if span.log and (span.low <= 0 or span.step is not None):
        return "with `log`, `low` must be above 0 and there can be no `step`"
    if on_grid and (span.log or span.size is None):
        return "a grid needs a list of choices, or a range with a `step`"
    return None


def _exact(number: float) -> Decimal:
    return Decimal(str(number))


def _tidy(number: float) -> float:
    """0.3 for the 0.30000000000000004 that three steps of 0.1 give."""
    return float(f"{number:.12g}") if isinstance(number, float) else number
