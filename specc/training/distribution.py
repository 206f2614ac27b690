"""The devices and workers that share a run, through `tf.distribute`."""

import json
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from specc.spec import Spec


@dataclass(frozen=True)
class Cluster:
    workers: int = 1
    worker: int = 0

    @property
    def is_chief(self) -> bool:
        return self.worker == 0

    @property
    def record(self) -> dict[str, Any]:
        return {"strategy": "none", "workers": self.workers, "replicas": 1}

    def scope(self) -> AbstractContextManager[None]:
        return nullcontext()

    def any(self, flag: bool) -> bool:
        return flag

    def share(self, value: Any) -> Any:
        return json.loads(json.dumps(value))

    def share_arrays(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(arrays)


def join(spec: Spec, threads: int | None = None) -> Cluster:
    return Cluster()


def threads() -> int:
    """How many threads one operation may use. Convolutions round differently with another number."""
    chosen = tf.config.threading.get_intra_op_parallelism_threads()
    return chosen or int(os.environ.get("TF_NUM_INTRAOP_THREADS", 0)) or len(os.sched_getaffinity(0))
