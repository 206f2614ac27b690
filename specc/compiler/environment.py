"""Keras's global state while a network is built."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras.src.backend.common import global_state

from specc.spec import Spec


@contextmanager
def building(spec: Spec) -> Iterator[None]:
    """The same seeds, names and precision, whatever the process has built before."""
    names, policy = global_state.get_global_attribute("object_name_uids"), keras.config.dtype_policy()
    global_state.set_global_attribute("object_name_uids", defaultdict(int))
    keras.config.set_dtype_policy(spec.train.precision)
    keras.utils.set_random_seed(spec.seed)
    try:
        yield
    finally:
        global_state.set_global_attribute("object_name_uids", names)
        keras.config.set_dtype_policy(policy)


@contextmanager
def weights_allocated(allocate: bool) -> Iterator[None]:
    if allocate:
        yield
        return
    try:
        with keras.StatelessScope(initialize_variables=False):
            yield
    finally:
        # Keras would allocate them when its next scope ends.
        global_state.set_global_attribute("uninitialized_variables", [])
