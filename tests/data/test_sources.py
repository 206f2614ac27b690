"""Arrays, synthetic fields, Keras's data sets and `--code`."""

import gzip
import struct

import h5py
import numpy as np
import pytest

X = np.arange(48, dtype=np.uint8).reshape(6, 2, 4)
Y = np.arange(6, dtype=np.uint8) % 3


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


@pytest.mark.parametrize(
    "source",
    ["a.npz", "a.h5", "packed.HDF5", "{x: x.npy, y: y-idx1-ubyte.gz}", "{x: f.npy, y: y-idx1-ubyte.gz}"],
)
@pytest.mark.parametrize("on_disk", [False, True])
def test_array_files_give_their_arrays(dataset, rows, tmp_path, monkeypatch, source, on_disk):
    if on_disk:
        monkeypatch.setattr("specc.data.sources.arrays.SPOOL_BYTES", 1)
        monkeypatch.setattr("specc.data.storage.SPOOL_BYTES", 1)
    np.savez_compressed("a.npz", x=X, y=Y)
    np.save("x.npy", X)
    np.save("f.npy", np.asfortranarray(X.astype(">i4")))
    (tmp_path / "y-idx1-ubyte.gz").write_bytes(gzip.compress(idx(Y)))
    for name, options in (("a.h5", {}), ("packed.HDF5", {"compression": "gzip"})):
        with h5py.File(name, "w") as file:
            file.create_dataset("x", data=X, **options)
            file["y"] = Y
    np.testing.assert_equal(rows(dataset(f"source: {{arrays: {source}}}").train), {"x": X, "y": Y[:, None]})


@pytest.mark.parametrize(
    ("arrays", "code", "words"),
    [
        ({"x": X, "y": Y[:5]}, "row-count", "'y' has 5"),
        ({"x": np.array([{}] * 6), "y": Y}, "unreadable-file", "pickled"),
        ({"x": np.where(X == 17, np.nan, X), "y": Y}, "non-finite", "index 2 of 'x'"),
        ({"x": np.where(X == 47, np.inf, X), "y": Y}, "non-finite", "index 5 of 'x'"),
        ({"x": X[:0], "y": Y[:0]}, "empty-split", "no rows"),
    ],
)
def test_faulty_arrays_are_refused(dataset, refusal, arrays, code, words):
    np.savez("a.npz", **arrays)
    found = refusal(dataset, "source: {arrays: a.npz}")
    assert found.code == code and words in found.message


def test_a_missing_file_suggests_its_neighbour(dataset, refusal):
    np.savez("digits.npz", x=X, y=Y)
    found = refusal(dataset, "source: {arrays: digit.npz}")
    assert (found.code, found.position.line) == ("missing-file", 1) and "digits.npz" in found.help


def test_synthetic_fields_follow_the_seed(dataset, rows):
    data = 'source: {synthetic: {rows: 50, fields: {x: "uniform(shape=[3])", y: "2 * x[:, 0]"}}}'
    first, again, other = (rows(dataset(data, more=f"seed: {seed}").train) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    np.testing.assert_allclose(first["y"], 2 * first["x"][:, :1])
    assert not np.allclose(first["x"], other["x"])


@pytest.mark.parametrize(
    ("count", "field"),
    [(10**12, "normal()"), (10**6, "normal(shape=[1000])"), (2, "normal(shape=[99999, 99999])")],
)
def test_synthetic_data_have_a_limit(dataset, refusal, count, field):
    data = f'source: {{synthetic: {{rows: {count}, fields: {{x: "{field}", y: 1}}}}}}'
    assert refusal(dataset, data).code == "too-large"


def test_a_keras_data_set_brings_its_test_split(dataset, rows, cache):
    cache.mkdir()
    np.savez(cache / "mnist.npz", x_train=X, y_train=Y, x_test=X[:2], y_test=Y[:2])
    found = dataset("source: {keras: mnist}, split: {validation: 0.5}", fetch=False)
    assert (found.train.rows, found.validation.rows) == (3, 3)
    np.testing.assert_equal(rows(found.test)["x"], X[:2])


def test_imdb_reviews_are_padded_to_a_length(dataset, rows, cache):
    cache.mkdir()
    reviews = np.array([[1, 2], [1, 2, 3, 50, 4]], object)
    np.savez(cache / "imdb.npz", x_train=reviews, y_train=[0, 1], x_test=reviews, y_test=[0, 1])
    found = dataset("source: {keras: {name: imdb, num_words: 10}}, inputs: {x: {array: {length: 5}}}")
    assert sorted(rows(found.train)["x"].tolist()) == [[1, 4, 5, 0, 0], [1, 4, 5, 6, 2]]


def test_checking_fetches_nothing_and_a_failed_download_says_so(dataset, refusal, cache):
    assert refusal(dataset, "source: {keras: cifar10}", fetch=False).code == "data-not-fetched"
    assert not cache.exists()
    assert refusal(dataset, "source: {keras: cifar10}").code == "download"


CODE = """
import keras, numpy as np, tensorflow as tf
x, y = np.arange(20.0).reshape(10, 2), np.arange(10.0)

def named(): return {"x": x, "y": y}
def pair(): return x, y
def single(): return tf.data.Dataset.from_tensor_slices((x, y))
def batched(): return single().batch(4).prefetch(1)
def endless(): return single().repeat()

class Batches(keras.utils.PyDataset):
    def __len__(self): return 2
    def __getitem__(self, i): return x[5 * i : 5 * i + 5], y[5 * i : 5 * i + 5]
"""


@pytest.mark.parametrize("name", ["named", "pair", "single", "batched", "Batches"])
def test_code_gives_arrays_or_a_stream(dataset, rows, write, name):
    found = rows(dataset(f"source: code.{name}", code=[write(CODE, "mine.py")]).train)
    np.testing.assert_equal(found, {"x": np.arange(20).reshape(10, 2), "y": np.arange(10)[:, None]})


def test_an_endless_stream_is_refused(dataset, refusal, write):
    assert "never ends" in refusal(dataset, "source: code.endless", code=[write(CODE, "mine.py")]).message
