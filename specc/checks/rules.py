"""All the rules, in an order in which one mistake gives one message."""

from typing import TYPE_CHECKING

from specc.checks import callbacks, graph, layers, losses, metrics, monitors, phases, scores
from specc.checks.data_fit import check_data_fit
from specc.compiler import Code, Network, build_network
from specc.diagnostics import Collector, SpeccError
from specc.spec import Spec

if TYPE_CHECKING:
    from specc.data import Dataset


def checked_network(
    spec: Spec, code: Code, dataset: Dataset | None, allocate: bool, problems: Collector
) -> Network | None:
    """Build a bound spec, and report what is wrong with it. Rules that need data pass without them."""
    problems.add(*layers.check(spec), *monitors.check(spec, dataset), *callbacks.check(spec, code))
    try:
        network = build_network(spec, code, allocate)
    except SpeccError as failure:
        explained = {found.position for found in problems.diagnostics if found.severity == "error"}
        problems.add(*(found for found in failure.diagnostics if found.position not in explained))
        return None
    problems.add(*layers.check_built(spec), *graph.check(network), *phases.check(spec, network, dataset))

    about_outputs = Collector()
    about_outputs.add(*losses.check(spec, network))
    if dataset:
        check_data_fit(spec, network, dataset, about_outputs)
    else:
        problems.add(*graph.scaled_twice(network))
    if not about_outputs.failed:
        about_outputs.add(*metrics.check(spec, network))
    if not about_outputs.failed:
        about_outputs.add(*scores.check(spec, network, code, dataset))
    problems.add(*about_outputs.diagnostics)
    return network
