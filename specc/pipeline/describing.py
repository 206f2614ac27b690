"""Specs and runs as summaries, built without weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from specc.diagnostics import announce
from specc.report.diff import Side
from specc.report.settings import as_written
from specc.report.summary import Summary, summarize
from specc.runs import is_run, open_run
from specc.spec import bind, load

if TYPE_CHECKING:
    from specc.pipeline.building import Job


def describe(path: Path, overrides: Sequence[str] = (), code: Sequence[Path] = ()) -> Summary:
    spec = load(path, overrides)  # first, since it refuses a bad spec without TensorFlow

    from specc.compiler import Code
    from specc.pipeline.building import outline

    job = outline(spec, Code(code))
    announce(job.warnings)
    return summarize(job.spec, job.network)


def sides(before: Path, after: Path, overrides: Sequence[str] = (), code: Sequence[Path] = ()) -> list[Side]:
    """`overrides` change `after` alone."""
    specs = [load(before), load(after, overrides)]

    from specc.compiler import Code, apply_phase, build_network
    from specc.pipeline.building import outline

    loaded = Code(code)
    jobs = [outline(spec, loaded) for spec in specs]
    same_data = as_written(specs[0]).get("data") == as_written(specs[1]).get("data")
    found = []
    for path, job, other in zip((before, after), jobs, reversed(jobs), strict=True):
        spec, network, run = job.spec, job.network, open_run(path) if is_run(path) else None
        if same_data and other.spec.facts and _has_stand_ins(job) and not _has_stand_ins(other):
            # An old version, copied out of git, has lost its data. Stand-in sizes would pass for changes.
            spec = bind(spec, other.spec.facts)
            network = build_network(spec, loaded, allocate=False)
            apply_phase(network, spec, 0)
        else:
            announce(job.warnings)
        found.append(Side(str(path), spec, summarize(spec, network), run))
    return found


def _has_stand_ins(job: Job) -> bool:
    return any(remark.code == "stand-ins" for remark in job.warnings)
