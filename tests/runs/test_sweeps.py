import json
import os
import signal
import uuid
from pathlib import Path
from statistics import median

import pytest

import specc
from specc.pipeline.sweeping import storage
from specc.pipeline.sweeping.space import overrides_for, space_of
from specc.pipeline.sweeping.study import Study
from specc.pipeline.sweeping.workers import Verdict
from specc.runs import Run

SEARCHED = """
    extends: base.yaml
    params: {{width: 4, rate: 0.1}}
    model:
      layers: [{{Dense: {{units: $width, activation: relu}}}}, {{Dense: 1}}]
    optimizer: {{SGD: {{learning_rate: $rate}}}}
    train: {{plan: loop}}
    sweep: {}
    {}
"""


@pytest.fixture
def searched(tiny, write):
    tiny(name="base.yaml")
    return lambda sweep, more="": write(SEARCHED.format(sweep, more))


@pytest.fixture
def postgres():
    if "SPECC_TEST_POSTGRES" not in os.environ:
        pytest.skip("no PostgreSQL server: set SPECC_TEST_POSTGRES to a URL, or run under .ci/postgres")
    return os.environ["SPECC_TEST_POSTGRES"]


def trials_in(folder):
    return json.loads(Path(folder, "trials.json").read_text())["trials"]


def ask_and_tell(spec_path, folder, score, most=None):
    """The params that a study gives, without training."""
    spec = specc.load(spec_path)
    (folder / ".locks").mkdir(parents=True, exist_ok=True)
    with storage.connected(storage.embedded(folder)) as database:
        study = Study(database, "study", "min", spec, space_of(spec), folder)
        asked = []
        while len(asked) != most and (claim := study.claim()):
            asked.append(claim.values)
            study.settle(claim, Verdict(score(**claim.values), 1))
    return asked


def test_a_grid_holds_every_combination_once(searched, tmp_path):
    spec = searched(
        "{sampler: grid, params: {width: [[1, 2], true, 1], rate: {low: 0.1, high: 0.35, step: 0.1}}}"
    )
    expected = [{"width": width, "rate": rate} for width in ([1, 2], True, 1) for rate in (0.1, 0.2, 0.3)]
    assert repr(ask_and_tell(spec, tmp_path / "grid", lambda **_: 0)) == repr(expected)


def test_a_choice_takes_the_place_of_the_params_own_value(searched):
    spec = searched("{params: {width: [1]}}")
    text = spec.read_text().replace("{width: 4,", "{penalty: {L1L2: {l1: 1}}, width: 4,")
    spec.write_text(text.replace("{Dense: 1}", "{Dense: {units: 1, bias_regularizer: $penalty}}"))
    for penalty in (None, {"L1L2": {"l2": 2}}):
        assert specc.load(spec, overrides_for({"penalty": penalty})).params["penalty"] == penalty


def test_a_random_search_repeats_no_trial_and_resumes_as_it_would_have_gone(searched, tmp_path):
    spec = searched("{sampler: random, trials: 8, params: {width: {low: 1, high: 3}, rate: [0.1, 0.2, 0.3]}}")
    whole = ask_and_tell(spec, tmp_path / "whole", lambda **_: 0)
    assert len({tuple(params.values()) for params in whole}) == 8
    parts = [ask_and_tell(spec, tmp_path / "parts", lambda **_: 0, most) for most in (3, None)]
    assert parts[0] + parts[1] == whole


def test_tpe_follows_the_scores(searched, tmp_path):
    spec = searched("{trials: 16, params: {rate: {low: 0, high: 1}}}")
    low = [it["rate"] for it in ask_and_tell(spec, tmp_path / "low", lambda rate: rate)]
    high = [it["rate"] for it in ask_and_tell(spec, tmp_path / "high", lambda rate: -rate)]
    assert low[:10] == high[:10]  # the first ten are random
    assert median(low[10:]) < 0.4 < 0.6 < median(high[10:])


@pytest.mark.parametrize(
    ("sweep", "said"),
    [
        ("null", "no-sweep"),
        ("{params: {widht: [1, 2]}}", "did you mean `width`"),
        ("{params: {rate: {low: 2, high: 1}}}", "below `high`"),
        ("{params: {rate: {low: 0, high: 1, log: true}}}", "above 0"),
        ("{sampler: grid, params: {rate: {low: 0.1, high: 1}}}", "a grid needs"),
    ],
)
def test_a_faulty_sweep_is_refused(cli, searched, sweep, said):
    result = cli("sweep", searched(sweep))
    assert result.exit_code == 1
    assert said in result.stderr
    assert not Path("runs").exists()


def test_validate_checks_the_sweep_too(cli, searched):
    result = cli("validate", searched("{params: {widht: [1, 2]}}"))
    assert result.exit_code == 1
    assert "spec.yaml:7:18" in result.output


def test_bad_trials_are_recorded_and_the_best_can_be_trained(cli, searched, write):
    crash = """
        import os, keras

        class Crash(keras.callbacks.Callback):
            def on_train_begin(self, logs=None):
                rate = float(self.model.optimizer.learning_rate.numpy())
                if rate == 0.5:
                    os._exit(9)
                if rate == 0.0625:
                    keras.hoard = bytes([1]) * 2**28

            def on_epoch_end(self, epoch, logs):
                logs["hoards"] = hasattr(keras, "hoard")
    """
    code = write(crash, "crash.py")
    rates = "[fast, 1e9, 0.5, 0.02, 0.03, 0.04, 0.1, 0.0625, 1e-6]"
    spec = searched(f"{{prune: true, params: {{rate: {rates}}}}}", "callbacks: [code.Crash]")
    result = cli("sweep", spec, "--code", code)
    assert result.exit_code == 0, result.output
    folder = Path("runs/spec/sweep-001")
    trials = trials_in(folder)
    by_rate = {trial["params"]["rate"]: trial for trial in trials}
    assert [trial["state"] for trial in trials] == ["finished"] * 5 + ["pruned"] + ["failed"] * 3
    assert by_rate["fast"]["folder"] is None
    assert "diverged" in by_rate[1e9]["error"]
    assert "exit status 9" in by_rate[0.5]["error"]
    assert by_rate[1e-6]["epochs"] == 2
    assert Run(folder / by_rate[1e-6]["folder"]).record().stopped_by == "pruning"
    # A worker whose memory has grown is replaced.
    hoards = [Run(folder / by_rate[rate]["folder"]).history()[0]["hoards"] for rate in (0.0625, 1e-6)]
    assert hoards == [True, False]

    scores = [Run(folder / trial["folder"]).metrics()["validation"]["loss"] for trial in trials[:5]]
    assert scores == sorted(scores) == pytest.approx([trial["score"] for trial in trials[:5]])
    assert result.stdout.splitlines()[1].split()[:3] == ["1", str(trials[0]["number"]), f"{scores[0]:.4f}"]
    best = specc.train(folder / "best.yaml", ["callbacks=null"])
    assert best.metrics == Run(folder / trials[0]["folder"]).metrics()


def test_a_killed_sweep_resumes_its_trials_from_their_checkpoints(cli, searched, write, start, wait_until):
    stall = """
        import os, time, keras

        class Stall(keras.callbacks.Callback):
            def on_epoch_end(self, epoch, logs):
                logs["process"] = os.getpid()
                if epoch == 2 and "STALL" in os.environ and self.model.count_params() == 10:
                    parent = os.getppid()
                    open("stalled", "w").close()
                    while os.getppid() == parent:
                        time.sleep(0.01)
                    time.sleep(0.2)
    """
    spec = searched("{params: {width: [2, 3, 4, 5]}}", "callbacks: [code.Stall]")
    arguments = ("sweep", spec, "--code", write(stall, "stall.py"), "--out", "sweep", "--jobs", 2)
    process = start(*arguments, STALL="")
    wait_until(Path("stalled").exists, process)
    process.send_signal(signal.SIGKILL)
    process.communicate()  # ends when the workers, which hold its pipes, have gone too
    assert Run(Path("sweep/trial-001")).status() == "interrupted"

    assert cli(*arguments[:-2]).exit_code == 0
    assert sorted((it["params"]["width"], it["epochs"]) for it in trials_in("sweep")) == [
        (n, 6) for n in (2, 3, 4, 5)
    ]
    processes = [row["process"] for row in Run(Path("sweep/trial-001")).history()]
    assert processes[0] == processes[2] != processes[3]

    changed = cli(*arguments[:-2], "--set", "train.batch_size=4")
    assert changed.exit_code == 1
    assert "batch_size was 8 and is 4" in changed.stderr


def test_two_processes_share_a_study_on_postgresql(postgres, searched, write, start):
    meet = """
        import glob, time, keras

        class Meet(keras.callbacks.Callback):
            def on_train_begin(self, logs=None):
                deadline = time.monotonic() + 200
                while not (glob.glob("a/trial-*") and glob.glob("b/trial-*")) and time.monotonic() < deadline:
                    time.sleep(0.02)
    """
    spec = searched("{params: {width: [2, 3, 4, 5]}}", "callbacks: [code.Meet]")
    shared = ("--code", write(meet, "meet.py"), "--storage", postgres, "--study", uuid.uuid4().hex)
    processes = [start("sweep", spec, "--out", folder, *shared) for folder in "ab"]
    said = ["".join(process.communicate()) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], said
    ran = [{path.name for path in Path(folder).glob("trial-*")} for folder in "ab"]
    assert all(ran)
    assert sorted([*ran[0], *ran[1]]) == [f"trial-00{number}" for number in range(4)]
    assert any([it["state"] for it in trials_in(folder)] == ["finished"] * 4 for folder in "ab")
    if password := storage.shared(postgres).url.password:
        files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
        assert not any(password.encode() in text for text in [*files, *map(str.encode, said)])


def test_a_wrong_password_is_not_shown(postgres):
    address = storage.Address(storage.shared(postgres).url.set(username="nobody", password="hunter2"))
    with pytest.raises(specc.SpeccError, match="cannot use the study") as refusal, storage.connected(address):
        pass
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@db/studies", "postgres://me@db/studies?password=hunter2"]
)
def test_an_address_is_shown_without_its_password(url):
    assert str(storage.shared(url)) == "postgresql://me@db/studies"


@pytest.mark.parametrize(
    "url", ["me:hunter2@db", "mysql://me:hunter2@db/x", "postgresql://me:a@hunter2@db/x"]
)
def test_a_faulty_address_is_not_repeated(url):
    with pytest.raises(specc.SpeccError) as refusal:
        storage.shared(url)
    assert "hunter2" not in str(refusal.value)
