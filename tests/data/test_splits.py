"""No row, group or future value leaks between splits."""

import numpy as np
import pytest

SPARSE = "sparse_categorical_crossentropy"
SOURCE = "source: {arrays: a.npz}"
SPLIT = "split: {validation: 0.2, test: 0.1%s}"
ROW = np.arange(200)
CLASS = np.repeat([0, 1, 2], [140, 40, 20])
TWO_INPUTS = "[{Subtract: {}, from: [a, b]}, {Dense: 1, name: y}]"


@pytest.fixture(autouse=True)
def arrays(write):
    np.savez("a.npz", x=ROW, y=CLASS, group=ROW % 20, later=ROW)


def splits(found):
    return found.train, found.validation, found.test


def test_a_split_is_seeded_stratified_and_complete(dataset, rows):
    def parts(seed):
        return [
            rows(split) for split in splits(dataset(f"{SOURCE}, {SPLIT % ''}", SPARSE, more=f"seed: {seed}"))
        ]

    first = parts(0)
    assert sorted(np.concatenate([part["x"][:, 0] for part in first])) == list(ROW)
    assert [np.bincount(part["y"][:, 0]).tolist() for part in first] == [[98, 28, 14], [28, 8, 4], [14, 4, 2]]
    np.testing.assert_equal(parts(0), first)
    assert (parts(1)[2]["x"] != first[2]["x"]).any()


def test_groups_stay_together(dataset, rows):
    groups = [set(rows(s)["x"][:, 0] % 20) for s in splits(dataset(f"{SOURCE}, {SPLIT % ', by: group'}"))]
    assert list(map(len, groups)) == [14, 4, 2] and len(set.union(*groups)) == 20


def test_an_ordered_split_cuts_in_time(dataset, rows):
    found = [rows(s)["x"][:, 0] for s in splits(dataset(f"{SOURCE}, {SPLIT % ', ordered: true'}"))]
    np.testing.assert_equal(found, np.split(ROW, [140, 180]))


def test_an_empty_split_is_refused(dataset, refusal):
    assert refusal(dataset, f"{SOURCE}, split: {{test: 0.001}}").code == "empty-split"


def test_windows_stay_inside_their_split(dataset, rows):
    found = dataset(f"{SOURCE}, {SPLIT % ''}, targets: {{y: later}}, windows: {{length: 5, horizon: 2}}")
    for split, start, stop in zip(splits(found), (0, 140, 180), (140, 180, 200), strict=True):
        firsts = np.arange(start, stop - 6)[:, None]
        np.testing.assert_equal(rows(split), {"x": (firsts + np.arange(5))[..., None], "y": firsts + 6})


def test_windows_stay_inside_their_series(dataset, rows):
    found = rows(
        dataset(f"{SOURCE}, targets: {{y: later}}, windows: {{length: 3, by: group, stride: 2}}").train
    )
    assert len(found["x"]) == 20 * 4
    assert (np.diff(np.hstack([found["x"][..., 0], found["y"]])) == 20).all()


def test_windows_stay_inside_the_groups_of_a_split(dataset, rows):
    found = dataset(f"{SOURCE}, {SPLIT % ', by: group'}, targets: {{y: later}}, windows: 3")
    assert (np.diff(rows(found.test)["x"][..., 0]) == 20).all()


def test_pairs_are_balanced_new_each_epoch_and_within_their_split(dataset, rows):
    data = (
        f"{SOURCE}, {SPLIT % ''}, pairs: {{by: y}}, inputs: {{a: left.x, b: right.x}}, targets: {{y: same}}"
    )
    found = dataset(data, "binary_crossentropy", TWO_INPUTS)
    for split in splits(found):
        left, right, same = (values[:, 0] for values in rows(split).values())
        assert same.mean() == 0.5 and set(right) <= set(left) and (left != right).all()
        np.testing.assert_equal(same, CLASS[left] == CLASS[right])
    assert (rows(found.train, epoch=1)["b"] != rows(found.train)["b"]).any()
    np.testing.assert_equal(rows(found.test, epoch=1), rows(found.test))


def test_triplets(dataset, rows):
    data = f"{SOURCE}, triplets: {{by: y}}, inputs: {{a: anchor.x, p: positive.x, n: negative.x}}"
    found = rows(dataset(data, "minimize", "[{Add: {}, from: [a, p, n]}]").train)
    assert (CLASS[found["a"]] == CLASS[found["p"]]).all() and (CLASS[found["a"]] != CLASS[found["n"]]).all()
