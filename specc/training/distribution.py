"""The devices and workers that share a run, through `tf.distribute`."""

import json
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import keras
import tensorflow as tf
from tensorflow.compiler.xla.tsl.protobuf.coordination_config_pb2 import CoordinatedJob
from tensorflow.python.eager import context

from specc.diagnostics import error, first_sentence
from specc.spec import Spec
from specc.training.membership import Membership, read_membership

JOINING_SECONDS = 600
SILENCE_SECONDS = 30  # after which a worker counts as dead


@dataclass(frozen=True)
class Cluster:
    """Without a strategy, one process on one device."""

    strategy: Any = None
    workers: int = 1
    worker: int = 0

    @property
    def is_chief(self) -> bool:
        return self.worker == 0

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync if self.strategy else 1

    @property
    def record(self) -> dict[str, Any]:
        name = "multi_worker" if self.workers > 1 else "mirrored" if self.strategy else "none"
        return {"strategy": name, "workers": self.workers, "replicas": self.replicas}

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Around whatever makes a model's, an optimizer's or a metric's variables, on all workers alike."""
        with ExitStack() as scopes:
            if self.strategy:
                scopes.enter_context(self.strategy.scope())
                scopes.enter_context(tf.variable_creator_scope(_alike_on_every_replica))
            yield

    def any(self, flag: bool) -> bool:
        """Every worker must ask at the same point. So it is with the next two."""
        return self._total(int(flag)) > 0

    def chiefs(self, number: int) -> int:
        return self._total(number if self.is_chief else 0)

    def require_same(self, what: str, value: Any) -> None:
        digest = zlib.crc32(json.dumps(value, sort_keys=True).encode())
        if self.any(self.chiefs(digest) != digest):
            advice = "give every worker the same spec, flags and data, and for --resume the same run folder"
            raise error("workers-differ", f"the workers disagree about {what}", None, advice)

    def _total(self, number: int) -> int:
        if self.workers == 1:
            return number
        return int(self._add_up(tf.constant(number, tf.int64))) * self.workers // self.replicas

    @cached_property
    def _add_up(self) -> Callable[[tf.Tensor], tf.Tensor]:
        def add_up(number: tf.Tensor) -> tf.Tensor:
            return self.strategy.reduce("sum", self.strategy.run(tf.identity, (number,)), axis=None)

        return tf.function(add_up, autograph=False)


def join(spec: Spec, threads: int | None = None) -> Cluster:
    """Call this before TensorFlow runs anything: it fixes its threads and its peers then."""
    if threads:
        with suppress(RuntimeError):  # it has started already; a resumed run warns if the number differs
            tf.config.threading.set_intra_op_parallelism_threads(threads)
    wanted, plan = spec.train.distribute, spec.train.plan
    members = read_membership(spec) if wanted in ("auto", "multi_worker") else None
    if plan == "fit" and (members or wanted == "mirrored"):
        message = "Keras's `fit` cannot share a batch exactly among several devices or workers"
        raise error("conflict", message, spec.train.at("plan"), "remove `plan`, or set `distribute: none`")
    if members:
        return _across_workers(members)
    gpus = len(tf.config.list_physical_devices("GPU"))
    if wanted == "none" or plan == "fit" or (wanted != "mirrored" and gpus < 2):
        return Cluster()
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return _across_devices(tuple(device.name for device in devices)) if len(devices) > 1 else Cluster()


def cluster_of(model: keras.Model) -> Cluster:
    """The cluster in whose scope the model was built."""
    return _JOINED.get(model.distribute_strategy, Cluster())


def threads() -> int:
    """How many threads one operation may use. Convolutions round differently with another number."""
    chosen = tf.config.threading.get_intra_op_parallelism_threads()
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return chosen or int(os.environ.get("TF_NUM_INTRAOP_THREADS", 0)) or usable


_JOINED: dict[Any, Cluster] = {}  # by strategy


@cache
def _across_devices(devices: tuple[str, ...]) -> Cluster:
    strategy = tf.distribute.MirroredStrategy(list(devices))
    return _JOINED.setdefault(strategy, Cluster(strategy))


@cache
def _across_workers(members: Membership) -> Cluster:
    context.context().configure_coordination_service(
        "standalone",
        service_leader=f"/job:{members.roles[0][0]}/replica:0/task:0",
        cluster_register_timeout_in_ms=JOINING_SECONDS * 1000,
        heartbeat_timeout_in_ms=SILENCE_SECONDS * 1000,
        coordinated_jobs=[CoordinatedJob(name=role, num_tasks=count) for role, count in members.roles],
    )
    if members.index == 0:
        print(f"waiting for all {members.workers} workers to join", file=sys.stderr, flush=True)
    try:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    except tf.errors.OpError as failure:
        advice = f"start all workers within {JOINING_SECONDS} s, each with its port free and reachable"
        raise error("cluster-failed", f"cannot join: {first_sentence(failure)}", None, advice) from failure
    except RuntimeError as failure:
        message = "TensorFlow can join a cluster only before it has run anything in this process"
        raise error(
            "late-cluster", message, None, "call `specc.train` first, or use `specc train`"
        ) from failure
    if (
        threading.current_thread() is threading.main_thread()
        and (handler := signal.getsignal(signal.SIGTERM)) is not None
    ):
        signal.signal(signal.SIGTERM, handler)  # TensorFlow has put in its own, which would only take note
    return _JOINED.setdefault(strategy, Cluster(strategy, members.workers, members.index))


def _alike_on_every_replica(create: Callable[..., Any], **settings: Any) -> Any:
    """Every replica makes the same change to its own copy, so neither reading nor writing needs a peer."""
    alike = {"synchronization": tf.VariableSynchronization.AUTO, "aggregation": tf.VariableAggregation.NONE}
    return create(**settings | alike)
