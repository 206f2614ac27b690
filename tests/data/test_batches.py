"""A pass is a function of the seed and its place, in memory or streamed."""

import numpy as np
import pytest

from specc.data.batches import Pass

SPARSE = "sparse_categorical_crossentropy"
ROWS = 4000


@pytest.fixture
def small_memory(monkeypatch):
    def shrink():
        monkeypatch.setattr("specc.data.encoded.MEMORY_BYTES", 1000)
        monkeypatch.setattr("specc.data.storage.SPOOL_BYTES", 1000)
        monkeypatch.setattr("specc.data.storage.SLICE_BYTES", 50_000)
        monkeypatch.setattr("specc.data.shuffling.CHUNK_BYTES", 8000)
        monkeypatch.setattr("specc.data.shuffling._BLOCK_BYTES", 64)

    return shrink


@pytest.fixture
def sorted_table(dataset, write):
    write("n,kind,y\n" + "".join(f"{n},{'ab'[n % 2]},{n * 4 // ROWS}\n" for n in range(ROWS)), "t.csv")
    return lambda: dataset("source: {table: t.csv}, inputs: {x: [n, kind]}, split: {test: 0.25}", SPARSE)


def test_streaming_gives_the_rows_that_memory_gives(sorted_table, small_memory, rows):
    held = sorted_table()
    small_memory()
    streamed = sorted_table()
    assert streamed.train.streams and not held.train.streams
    assert streamed.fingerprint == held.fingerprint
    for name, values in rows(held.train).items():
        np.testing.assert_allclose(rows(streamed.train)[name], values, atol=1e-6)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_shuffled_pass_is_whole_well_mixed_and_resumable(sorted_table, small_memory, rows, streamed):
    if streamed:
        small_memory()
    train = sorted_table().train
    first = rows(train, 32, shuffle=True)
    assert sorted(first["x"][:, 0]) == list(rows(train)["x"][:, 0])
    assert np.mean([len(set(batch)) for batch in first["y"][: 90 * 32].reshape(90, 32)]) > 3.9
    assert (rows(train, 32, shuffle=True, epoch=1)["x"] != first["x"]).any()
    np.testing.assert_equal(rows(train, 32, shuffle=True, skip=41)["x"], first["x"][41 * 32 :])


def test_augmentation_is_the_same_after_a_resume_and_for_each_worker(dataset, small_memory, rows):
    np.savez(
        "a.npz", x=np.random.default_rng(0).integers(256, size=(40, 12, 12), dtype=np.uint8), y=range(40)
    )
    small_memory()
    data = "source: {arrays: a.npz}, inputs: {x: {image: {augment: [{RandomRotation: {factor: 0.2}}]}}}"
    whole = rows(dataset(data).train, shuffle=True, epoch=3)["x"]
    again = dataset(data).train
    np.testing.assert_equal(rows(again, shuffle=True, epoch=3, skip=7)["x"], whole[28:])
    np.testing.assert_equal(rows(again, shuffle=True, epoch=3, worker=1, workers=2)["x"][1::2], whole[1::2])


@pytest.mark.parametrize(
    ("setting", "expected"), [("balanced", [2 / 3, 4 / 3, 2, 8]), ("{dog: 5}", [1, 2, 3, 20])]
)
def test_class_weights_multiply_the_training_rows_weights(dataset, write, setting, expected):
    write("x,w,y\n0,1,cat\n0,2,cat\n0,3,cat\n0,4,dog\n", "t.csv")
    data = "train: {table: t.csv}, test: {table: t.csv}, weight: w"
    found = dataset(data, SPARSE, more=f"train: {{class_weight: {setting}}}")
    train, test = (next(split.chunks(Pass(4))).arrays.weights["y"] for split in (found.train, found.test))
    np.testing.assert_allclose(train, expected, rtol=1e-6)
    np.testing.assert_allclose(test, [1, 2, 3, 4])
