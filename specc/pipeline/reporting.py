"""The report of a run that has just been trained."""

from specc.data import Codec
from specc.pipeline.building import Job
from specc.report.findings import findings
from specc.report.page import page
from specc.report.sampling import affordable, draw_sample
from specc.report.summary import summarize
from specc.runs import Run, write_text

_BATCH_BYTES = 16_000_000  # of activations; a small model is quicker in a few large batches


def write_report(job: Job, run: Run) -> None:
    """The network has the kept weights, and metrics.json is written."""
    spec, network, data = job.spec, job.network, job.dataset
    summary = summarize(spec, network)
    splits = {"test": data.test, "validation": data.validation, "train": data.train}
    split, examples = next((name, examples) for name, examples in splits.items() if examples)
    sections = []
    if any(channel.feed.is_target for channel in examples.channels):
        steps = spec.train.steps_per_epoch
        trained_on = len(run.history()) * (steps * spec.train.batch_size if steps else data.train.rows)
        most = affordable(examples, network, summary.flops or 2 * summary.parameters, trained_on)
        roomy = min(_BATCH_BYTES // (summary.memory.activations or _BATCH_BYTES), most)
        sample = draw_sample(split, examples, network, most, max(spec.train.batch_size, roomy))
        sections = list(findings(sample, Codec.of(data.fitted, spec, network)))
    write_text(run.report, page(run, summary, spec.description, sections))
