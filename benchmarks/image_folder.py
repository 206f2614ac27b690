"""Read a folder of JPEG files with specc and with `keras.utils.image_dataset_from_directory`.

python benchmarks/image_folder.py [--images 4000]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

from specc.compiler import Code
from specc.data import load_dataset
from specc.data.batches import Pass
from specc.spec import loads

SIZE, BATCH, EPOCHS, REPEATS = 160, 32, 3, 3


def write_images(folder, count):
    random = np.random.default_rng(0)
    for index in range(count):
        coarse = PIL.Image.fromarray(random.integers(256, size=(40, 50, 3), dtype=np.uint8))
        (folder / str(index % 4)).mkdir(exist_ok=True)
        coarse.resize((500 - index % 50, 375)).save(folder / str(index % 4) / f"{index}.jpg", quality=90)


def with_specc(folder):
    data = f"{{source: {{folder: .}}, inputs: {{x: {{image: {{size: {SIZE}}}}}}}}}"
    spec = f"{{data: {data}, model: {{layers: [Flatten]}}, loss: sparse_categorical_crossentropy}}"
    train = load_dataset(loads(spec, folder / "spec.yaml"), Code(())).train
    for epoch in range(EPOCHS):
        chunks = train.chunks(Pass(BATCH, epoch, shuffle=True))
        starts = ((chunk, start) for chunk in chunks for start in range(0, len(chunk.order), BATCH))
        yield sum(
            len(chunk.arrays.inputs["x"][chunk.order[start : start + BATCH]]) for chunk, start in starts
        )


def with_keras(folder):
    import keras  # after specc, which keeps TensorFlow's start quiet

    batches = keras.utils.image_dataset_from_directory(
        folder, image_size=(SIZE, SIZE), batch_size=BATCH, verbose=False
    )
    for _ in range(EPOCHS):
        yield sum(len(images) for images, _ in batches)


def timed(epochs, count):
    """Seconds until the end of each epoch."""
    start, ends = time.perf_counter(), []
    for seen in epochs:
        assert seen == count
        ends.append(time.perf_counter() - start)
    return ends


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=4000)
    count = parser.parse_args().images
    with tempfile.TemporaryDirectory() as folder:
        write_images(Path(folder), count)
        times = [
            [timed(read(Path(folder)), count) for read in (with_specc, with_keras)] for _ in range(REPEATS)
        ]
    ours, theirs = np.median(times, axis=0)
    print(
        f"| {count:,} images of 500 by 375, to {SIZE} by {SIZE} | specc | Keras | Ratio |\n|---|---|---|---|"
    )
    for label, epoch in (("first epoch", 0), (f"{EPOCHS} epochs", -1)):
        print(
            f"| {label} | {ours[epoch]:.2f} s | {theirs[epoch]:.2f} s | {theirs[epoch] / ours[epoch]:.2f}x |"
        )
    good = ours[0] <= 1.1 * theirs[0] and ours[-1] <= theirs[-1]
    print(f"\n{'PASS' if good else 'FAIL'}: within 10% in the first epoch, and ahead over {EPOCHS}")
    return not good


if __name__ == "__main__":
    sys.exit(main())
