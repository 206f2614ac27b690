"""How a sweep's trials came out: a ranked table, trials.json and best.yaml."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specc.pipeline.sweeping.space import overrides_for
from specc.pipeline.training import Request
from specc.runs import aligned, shown, write_json, write_text
from specc.spec import dump, load

if TYPE_CHECKING:
    from specc.pipeline.sweeping.study import Standing


@dataclass(frozen=True)
class Ranking:
    monitor: str
    standings: list[Standing]  # the best first
    best_spec: Path | None  # None if no trial finished


def write_ranking(folder: Path, request: Request, monitor: str, standings: list[Standing]) -> Ranking:
    rows = [asdict(it) | {"folder": it.folder.name if it.folder else None} for it in standings]
    write_json(folder / "trials.json", {"monitor": monitor, "trials": rows})
    if not standings or standings[0].state != "finished":
        return Ranking(monitor, standings, None)
    best = load(request.path, [*request.overrides, *overrides_for(standings[0].params)])
    write_text(folder / "best.yaml", dump(best, folder))
    return Ranking(monitor, standings, folder / "best.yaml")


def table(ranking: Ranking) -> str:
    names = list({name: None for it in ranking.standings for name in it.params})
    rows = [["rank", "trial", ranking.monitor, *names, "epochs", "state", "run"]]
    for rank, it in enumerate(ranking.standings, start=1):
        rows.append(
            [
                str(rank) if it.state == "finished" else "",
                str(it.number),
                "" if it.score is None else shown(it.score),
                *(_value(it.params[name]) if name in it.params else "" for name in names),
                str(it.epochs or ""),
                it.state,
                it.error or str(it.folder or "(on another machine)"),
            ]
        )
    return aligned(rows)


def progress_line(standing: Standing, monitor: str) -> str:
    outcome = standing.error or f"{monitor} {shown(standing.score)} in {standing.epochs} epochs"
    return f"trial {standing.number} {standing.state}  {_params(standing.params)}  {outcome}"


def _params(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={_value(value)}" for name, value in params.items())


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
