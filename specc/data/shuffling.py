"""The order of a pass over more examples than memory holds."""

from collections.abc import Iterator

import numpy as np

from specc.data.batches import Pass
from specc.data.seeds import generator

CHUNK_BYTES = 8 * 2**20
_BLOCK_BYTES = 8 * 2**10  # neighbours that are read together


def chunks_of(count: int, example_bytes: int, walk: Pass, seed: int) -> Iterator[tuple[int, np.ndarray, int]]:
    """For each chunk: its number, its examples in the order of use, and how many of them `skip` leaves out.

    Small blocks of neighbours are dealt into chunks from all over the data, and each chunk is shuffled. So
    reading stays fast, and a batch from a sorted file is still a fair sample.
    """
    size = max(1, CHUNK_BYTES // example_bytes // walk.batch_size) * walk.batch_size
    block = 1 if count <= size else max(1, _BLOCK_BYTES // example_bytes)
    if walk.shuffle:
        random = generator(seed, "blocks", walk.epoch)
        blocks = np.append(random.permutation(count // block), count // block)
        turn = random.integers(count)  # moves the blocks' edges, and the short last block, each epoch
    skipped = walk.skip * walk.batch_size
    for number in range(skipped // size, -(-count // size) if skipped < count else 0):
        examples = np.arange(number * size, min(count, (number + 1) * size))
        if walk.shuffle:
            examples = (blocks[examples // block] * block + examples % block + turn) % count
            generator(seed, "chunk", walk.epoch, number).shuffle(examples)
        yield number, examples, max(0, skipped - number * size)
