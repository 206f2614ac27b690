"""Each workload as a folder that any of the contenders can train from."""

import json
from pathlib import Path

import numpy as np
import yaml

EPOCHS = 20
HERE = Path(__file__).parent


def cases(file, only=()):
    """(name, size, workload) for those that `only` names as `table` or `table:small`, or else for all."""
    for name, workload in yaml.safe_load((HERE / file).read_text(encoding="utf-8")).items():
        for size in ("small", "large"):
            if not only or name in only or f"{name}:{size}" in only:
                yield name, size, workload


def write_case(folder, name, size, workload):
    """`spec.json` for specc; `case.json` and `data.npz` for all. Gives the folder."""
    folder = folder / f"{name}-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    settings, model = {"epochs": EPOCHS, "noise": 0} | workload[size], workload["model"]
    inputs, targets = _made_up(model, settings)
    np.savez(folder / "data.npz", **inputs, **targets)
    noisy = {"then": f"x + {settings['noise']} * normal(like=x)"} if settings["noise"] else {}
    graph = {key: workload[key] for key in ("blocks", "shared", "model") if key in workload}
    spec = graph | {
        "params": {key: value for key, value in settings.items() if f"${key}" in json.dumps(graph)},
        "data": {
            "source": {"arrays": "data.npz"},
            "inputs": {field: {"array": {"field": field} | noisy} for field in inputs},
            "targets": {field: field for field in targets},
        },
        "loss": "sparse_categorical_crossentropy",
        "metrics": ["accuracy"],
        "train": {"epochs": settings["epochs"], "batch_size": settings["batch"]},
    }
    (folder / "spec.json").write_text(json.dumps(spec))
    case = settings | {"name": name, "inputs": list(inputs), "targets": list(targets)}
    (folder / "case.json").write_text(json.dumps(case))
    return folder


def _made_up(model, settings):
    """Random inputs, and classes that can be learnt from the first one's last values."""
    random, rows, inputs = np.random.default_rng(0), settings["rows"], {}
    for name, given in model["inputs"].items():
        if isinstance(given, dict):
            inputs[name] = random.integers(settings["ids"], size=(rows, *given["shape"]), dtype="int32")
        else:
            shape = [settings[size[1:]] if isinstance(size, str) else size for size in given]
            inputs[name] = random.standard_normal((rows, *shape), dtype="float32")
    signal = next(iter(inputs.values())).reshape(rows, -1)[:, -8:].sum(axis=1)
    ranks = signal.argsort().argsort()
    heads = [it for it in model["layers"] if isinstance(it, dict) and it.get("name", "").startswith("y")]
    return inputs, {it["name"]: (ranks * it["Dense"]["units"] // rows).astype("int32") for it in heads}
