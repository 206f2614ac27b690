"""Keras's own steps, each traced once for any number of rows, and kept with the network."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

import tensorflow as tf

from specc.compiler.network import Network
from specc.training.distribution import Cluster, cluster_of
from specc.training.graphs import trace
from specc.training.overriding import Override, do_nothing, overriding
from specc.training.recurrence import recurrent_shortcuts
from specc.training.replicas import run_on_replicas
from specc.training.scores import Scores, loss_repairs
from specc.training.shortcuts import layer_shortcuts
from specc.training.updates import fused_updates
from specc.training.windows import Feed, Parts

Task = Literal["train", "test", "predict"]


class Step:
    def __init__(self, network: Network, task: Task, signature: Parts) -> None:
        self.network, self.task, self.signature = network, task, signature
        self.loops: dict[Any, Any] = {}  # the graphs that runners have made around it
        self.refused_by_xla = False
        model = network.model
        # Predictions are never shared out, so that the chief can make them alone.
        self.cluster = Cluster() if task == "predict" else cluster_of(model)
        with self.cluster.scope():
            if task == "train" and not model.optimizer.built:
                model.optimizer.build(model.trainable_variables)
            if task != "predict":
                # A trace that makes variables is thrown away and made again, so let it be a short one.
                trace(self._build_metrics, signature)
            # It takes one batch. Only a prediction gives anything: the others leave their work in variables.
            self.function = trace(self.run, signature)

    @cached_property
    def scores(self) -> Scores:
        """Shared by training and testing, as the metrics are."""
        return _kept(self.network, "scores", lambda: Scores(self.network.model))

    def _build_metrics(self, parts: Parts) -> None:
        model = self.network.model
        with overriding([(model.optimizer, "build", do_nothing), *loss_repairs(model)]):
            model._symbolic_build(data_batch=self.network.pack(*parts))

    def run(self, parts: Parts) -> dict[str, tf.Tensor]:
        network, model = self.network, self.network.model
        step = getattr(model, f"{self.task}_step")
        with overriding(self._overrides()):
            if self.task == "predict":
                return network.unpack_outputs(step((network.pack_inputs(parts[0]),)))
            if self.cluster.replicas > 1:
                run_on_replicas(self.cluster, network, step, parts)
            else:
                step(network.pack(*parts))
        return {}

    def _overrides(self) -> Iterator[Override]:
        model = self.network.model
        yield model, "get_metrics_result", dict  # nobody reads them after each batch
        if self.task != "predict":
            yield from loss_repairs(model)
        if self.cluster.replicas == 1:
            yield from layer_shortcuts(model)
        if self.task == "train":
            yield from fused_updates(model.optimizer)
            yield from recurrent_shortcuts(model)


def step_of(network: Network, task: Task, feed: Feed) -> Step:
    """By the time this returns, the optimizer and the metrics have their variables."""
    if task == "train":  # asked for several times, and to see one batch may take a chunk's augmentation
        signature = _kept(network, id(feed.split), lambda: (feed.signature(network), feed.split))[0]
    else:
        signature = feed.signature(network)
    return _kept(network, (task, str(signature)), lambda: Step(network, task, signature))


def _kept(network: Network, key: Any, make: Callable[[], Any]) -> Any:
    model, traces = network.model, network.traces
    traced_for = (model, getattr(model, "_loss_tracker", None), [id(it) for it in model.trainable_variables])
    if traces.get("for") != traced_for:  # it was compiled again, or frozen
        traces.clear()
        traces["for"] = traced_for
    if key not in traces:
        traces[key] = make()
    return traces[key]
