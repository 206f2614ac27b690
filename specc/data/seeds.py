"""Every random choice about the data comes from here, and so from the spec's seed alone."""

import zlib

import numpy as np


def generator(seed: int, purpose: str, *counters: int) -> np.random.Generator:
    """Independent of every other draw, so that a resumed run need not repeat those before it."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(purpose.encode()), *counters])
