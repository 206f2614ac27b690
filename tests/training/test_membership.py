import json

import pytest

from specc.diagnostics import SpeccError
from specc.spec import load
from specc.training import distribution
from specc.training.membership import read_membership

TWO = {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}
FIRST = {"type": "worker", "index": 0}


@pytest.fixture
def spec(write, monkeypatch):
    """`spec(config, *overrides)`, with `config` in TF_CONFIG."""

    def spec(config, *overrides):
        monkeypatch.setenv("TF_CONFIG", config if isinstance(config, str) else json.dumps(config))
        return load(write("model: {inputs: {x: [1]}, layers: [{Dense: 1}]}"), overrides)

    return spec


@pytest.mark.parametrize(("role", "index", "place"), [("chief", 0, 0), ("worker", 0, 1), ("worker", 1, 2)])
def test_the_chief_comes_first(spec, role, index, place):
    config = {"cluster": TWO | {"chief": ["127.0.0.1:3"]}, "task": {"type": role, "index": index}}
    members = read_membership(spec(config))
    assert (members.workers, members.index) == (3, place)


@pytest.mark.parametrize("config", ["", "{}", {"cluster": {"worker": ["127.0.0.1:1"]}, "task": FIRST}])
def test_a_process_without_peers_trains_alone(spec, config):
    assert distribution.join(spec(config)).record == {"strategy": "none", "workers": 1, "replicas": 1}


def test_distribute_none_ignores_the_cluster(spec):
    assert distribution.join(spec("not JSON", "train.distribute=none")).workers == 1


@pytest.mark.parametrize(
    ("config", "overrides", "complaint"),
    [
        ("{'cluster': 1}", [], "is not JSON"),
        ("[]", [], "`cluster` to be a mapping"),
        ({"cluster": TWO}, [], "needs `task`"),
        ({"cluster": TWO, "task": {"type": "worker", "index": 2}}, [], "needs `task`"),
        ({"cluster": TWO, "task": {"type": "worker", "index": "0"}}, [], "needs `task`"),
        ({"cluster": TWO | {"ps": ["127.0.0.1:3"]}, "task": FIRST}, [], "the role `ps`"),
        ({"cluster": {"worker": ["127.0.0.1"]}, "task": FIRST}, [], "HOST:PORT"),
        ({"cluster": {"worker": ["127.0.0.1:1"] * 2}, "task": FIRST}, [], "an address twice"),
        ("", ["train.distribute=multi_worker"], "which is not set"),
        ({"cluster": TWO, "task": FIRST}, ["train.plan=fit"], "cannot share a batch"),
    ],
)
def test_a_cluster_that_cannot_work_is_refused_before_any_waiting(spec, config, overrides, complaint):
    with pytest.raises(SpeccError, match=complaint):
        distribution.join(spec(config, *overrides))
