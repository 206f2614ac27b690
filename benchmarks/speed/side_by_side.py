"""specc and its peers on the same models, data and batch sizes, in float32."""

from contextlib import ExitStack
from statistics import geometric_mean

from contenders import Contender
from environments import python_for
from tables import figure, heading, row, verdict
from workloads import cases, write_case

PLAIN = "`fit`"


def table(folder, options):
    """The small table workload alone, against plain `fit`."""
    case = write_case(folder, *next(cases("workloads.yaml", ["table:small"])))
    with (
        Contender("run_specc.py", folder / "log") as specc,
        Contender("run_keras.py", folder / "log") as keras,
    ):
        specc.run(case, "model", options.ample)
        ours, theirs = specc.time(case, "auto", options.ample), keras.time(case, "plain", options.ample)
    heading("A table of 30 features, two hidden layers of 64, batches of 32", "", "epoch (ms)")
    row(PLAIN, figure(theirs.epoch * 1000))
    row(f"specc, plan `{ours.notes['plan']}`", figure(ours.epoch * 1000))
    print()
    return verdict("epoch against plain `fit`", theirs.epoch / ours.epoch, 15)


def peers(folder, options):
    with ExitStack() as running:

        def start(script, *python, **environment):
            return running.enter_context(Contender(script, folder / "log", *python, **environment))

        specc, tensorflow = start("run_specc.py"), start("run_keras.py", KERAS_BACKEND="tensorflow")
        others = {PLAIN: (tensorflow, "plain", options.ample)}
        if not options.no_peers:
            others["`fit`, XLA"] = tensorflow, "tuned", options.limit
            if python := python_for("jax"):
                others["JAX"] = start("run_keras.py", python, KERAS_BACKEND="jax"), "tuned", options.limit
            if python := python_for("torch"):
                others["PyTorch"] = start("run_torch.py", python), "plain", options.limit
        results = {}
        heading("Steady epoch (ms)", "workload", "plan", "specc", *others, "against `fit`")
        for name, size, workload in cases("workloads.yaml", options.only):
            case = write_case(folder, name, size, workload)
            specc.run(case, "model", options.ample)
            scoring = "auto" if "noise" in workload[size] else "auto and score"
            found = {"specc": specc.time(case, scoring, options.ample)}
            found |= {peer: runner.time(case, *how) for peer, (runner, *how) in others.items()}
            _check_sizes(name, found)
            results[label := f"{name}, {size}"] = found
            epochs = ["about " * it.timed_out + figure(it.epoch * 1000) for it in found.values()]
            row(
                label,
                found["specc"].notes["plan"],
                *epochs,
                f"{found[PLAIN].epoch / found['specc'].epoch:.1f}x",
            )
    print()
    met = _judge_epochs(results, others)
    _print_costs(results, ["specc", *others])
    return _judge_scoring(results) and met


def _check_sizes(name, found):
    """PyTorch's recurrent layers have a second bias; nothing else may differ."""
    sizes = [timing.notes["parameters"] for timing in found.values() if "parameters" in timing.notes]
    if max(sizes) > 1.001 * min(sizes):
        raise RuntimeError(f"the peers' models of {name} differ in size: {sizes}")


def _judge_epochs(results, others):
    gains = {peer: [it[peer].epoch / it["specc"].epoch for it in results.values()] for peer in others}
    met = [verdict("the worst workload against `fit`", min(gains[PLAIN]), 1)]
    for peer, ratios in gains.items():
        met.append(
            verdict(f"against {peer}, geometric mean", geometric_mean(ratios), 5 if peer == PLAIN else 2)
        )
    for size in ("small", "large"):
        if ratios := [
            gain for label, gain in zip(results, gains[PLAIN], strict=True) if label.endswith(size)
        ]:
            print(f"- against {PLAIN}, the {size} workloads alone: {geometric_mean(ratios):.2f}x")
    for peer, all_ratios in gains.items():
        ratios = [
            gain for it, gain in zip(results.values(), all_ratios, strict=True) if not it[peer].timed_out
        ]
        if 0 < len(ratios) < len(results):
            print(f"- against {peer}, the {len(ratios)} that it ran in time: {geometric_mean(ratios):.2f}x")
    return all(met)


def _print_costs(results, names):
    heading("Whole process (s) / peak memory (MB) / loss at the last epoch that all ran", "workload", *names)
    for label, found in results.items():
        last = min(len(it.notes["losses"]) for it in found.values() if "seconds" in it.notes) - 1
        cells = [
            f"{figure(it.whole)} / {figure(it.notes['megabytes'])} / {it.notes['losses'][last]:.3f}"
            if "seconds" in it.notes
            else f"about {figure(it.whole)}"
            for it in found.values()
        ]
        row(label, *cells)


def _judge_scoring(results):
    tasks = ("evaluate", "predict")
    scored = {label: (it["specc"].notes, it[PLAIN].notes) for label, it in results.items()}
    scored = {label: pair for label, pair in scored.items() if all("predict" in notes for notes in pair)}
    if not scored:
        return True
    columns = [f"{task}, {who}" for task in tasks for who in ("specc", "Keras")]
    heading("One pass, once traced (ms)", "workload", *columns)
    for label, pair in scored.items():
        row(label, *[figure(notes[task] * 1000) for task in tasks for notes in pair])
    print()
    gains = {task: [theirs[task] / ours[task] for ours, theirs in scored.values()] for task in tasks}
    met = [
        verdict(f"`{task}` against Keras's, geometric mean", geometric_mean(gains[task]), 3) for task in tasks
    ]
    return all(met)
