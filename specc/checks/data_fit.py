"""The data against the model, before the first step: what Keras would broadcast, clamp or learn wrongly."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specc.checks.data_fit_inputs import check_input
from specc.checks.data_fit_targets import check_target
from specc.compiler import Network
from specc.diagnostics import Collector, Diagnostic
from specc.spec import Spec

if TYPE_CHECKING:
    from specc.data import Dataset, Examples
    from specc.data.channels import Channel
    from specc.data.encoded import Extent


def check_data_fit(spec: Spec, network: Network, dataset: Dataset, problems: Collector) -> None:
    problems.add(*_misfits(spec, network, dataset.channels, dataset.extents))
    if not (spec.data and spec.data.windows):  # there a target's past is fair input
        problems.add(*_leaks(dataset.channels))


def check_examples(spec: Spec, network: Network, examples: Examples) -> None:
    """Refuse new rows that a trained model cannot be scored on."""
    problems = Collector()
    problems.add(
        *(
            d
            for d in _misfits(spec, network, examples.channels, examples.encoded.extents)
            if d.severity == "error"
        )
    )
    problems.raise_if_failed()


def _misfits(
    spec: Spec, network: Network, channels: Sequence[Channel], extents: Sequence[Extent]
) -> Iterator[Diagnostic]:
    for channel, extent in zip(channels, extents, strict=True):
        check = check_target if channel.feed.is_target else check_input
        if found := check(spec, network, channel, extent):
            yield found


def _leaks(channels: Sequence[Channel]) -> Iterator[Diagnostic]:
    """An autoencoder's target is a whole input, and `then` can make two things of one field."""
    inputs = [c for c in channels if not c.feed.is_target and not c.encoder.then]
    for target in (c.feed for c in channels if c.feed.is_target and not c.encoder.then):
        for given in (c.feed for c in inputs if c.feed.role == target.role):
            if not (both := [field for field in given.fields if field in target.fields]):
                continue
            message = f"'{both[0]}' is both a target and part of the input '{given.name}'"
            help = "the model would only copy it: take it out of the input"
            if len(both) < len(given.fields):
                yield Diagnostic("target-leak", message, given.kind.position, help)
            elif target.kind.name in ("class", "number", "labels") and len(inputs) > 1:
                yield Diagnostic("target-leak", message, given.kind.position, help, "warning")
