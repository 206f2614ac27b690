"""Train a spec, or carry a run on. What can be refused without TensorFlow is refused here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from specc.diagnostics import error
from specc.pipeline.failures import explaining
from specc.pipeline.resuming import check_code_given, check_settings
from specc.runs import check_vacant, open_run
from specc.spec import load
from specc.training.interruptions import catching_signals

if TYPE_CHECKING:
    from specc.pipeline.finishing import Result
    from specc.training.phases import Pruner


@dataclass(frozen=True)
class Request:
    path: Path  # a spec, or the run to resume
    overrides: tuple[str, ...] = ()
    code: tuple[Path, ...] = ()
    out: Path | None = None
    resume: bool = False
    quiet: bool = False
    threads: int | None = None


def train(
    path: str | Path,
    overrides: Sequence[str] = (),
    code: Sequence[str | Path] = (),
    out: str | Path | None = None,
    *,
    resume: bool = False,
    quiet: bool = False,
) -> Result:
    """Train, evaluate and export the spec at `path`; with `resume`, carry on the run at `path`.

    `overrides` are written as for `--set`, and `code` lists the files of `--code`. A fault in the spec, the
    data or the run raises `SpeccError`. Ctrl-C saves a checkpoint and raises `KeyboardInterrupt`.
    """
    if resume and out:
        raise error("resume-with-out", "a resumed run stays in its own folder", None, "leave out `out`")
    folder = Path(out) if out else None
    return carry_out(Request(Path(path), tuple(overrides), tuple(map(Path, code)), folder, resume, quiet))


def carry_out(request: Request, pruner: Pruner | None = None) -> Result:
    with catching_signals() as interruptions, explaining(request.code):
        resumed = open_run(request.path) if request.resume else None
        spec = load(request.path, request.overrides)
        if resumed:
            check_code_given(resumed, request.code, request.overrides)
            check_settings(resumed, spec)
        elif request.out:
            check_vacant(request.out)

        from specc.pipeline.running import conduct

        return conduct(request, spec, resumed, interruptions, pruner)
