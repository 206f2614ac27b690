"""A trained network in the formats that work without specc."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from specc.diagnostics import Diagnostic, Position, SpeccError, error
from specc.diagnostics.records import Severity
from specc.pipeline.opening import Trained, open_trained
from specc.runs import replacing
from specc.spec import Spec

if TYPE_CHECKING:
    from specc.compiler import Network

# The name of each format's file in a folder.
FILES = {
    "keras": "model.keras",
    "yaml": "model.yaml",
    "json": "model.json",
    "saved_model": "saved_model",
    "onnx": "model.onnx",
    "litert": "model.tflite",
}
_OF_THE_RUN = ("model.keras", "spec.yaml", "run.json", "data.json", "metrics.json")
_ONNX_PACKAGES = ("tf2onnx", "onnx", "onnxruntime")


@dataclass(frozen=True)
class Exported:
    files: tuple[Path, ...]
    notes: tuple[Diagnostic, ...] = ()


def check_exports(spec: Spec) -> None:
    for form in spec.export:
        _check_installed(form, spec.at("export"))


def write_run_exports(trained: Trained, folder: Path) -> list[Diagnostic]:
    """A format that fails does not stop the others: its error is among the results."""
    remarks: list[Diagnostic] = []
    trained = _in_float32(trained)
    for form in dict.fromkeys(["yaml", *trained.spec.export]):
        try:
            if form != "keras":  # every run has that already
                remarks += _write(trained, form, folder / FILES[form]).notes
        except SpeccError as failure:
            # The trained model is safe, so only a format that the spec asked for fails the run.
            severity: Severity = "error" if form in trained.spec.export else "warning"
            remarks += [replace(found, severity=severity) for found in failure.diagnostics]
    return remarks


def export(
    source: Path,
    form: str,
    target: Path,
    *,
    part: str | None = None,
    code: Sequence[Path] = (),
    overrides: Sequence[str] = (),
    force: bool = False,
) -> Exported:
    _check_installed(form, None)
    if form != "saved_model" and (target.is_dir() or not target.suffix):
        target = target / FILES[form]
    if form == "keras" and target.suffix != ".keras":
        advice = f"write `-o {target.with_suffix('.keras')}`"
        raise error(
            "export-path", "Keras opens this format only under a name that ends in .keras", None, advice
        )
    for path in _files(form, target):
        check_free(path, [source, *(source / name for name in _OF_THE_RUN)], force)
    trained = open_trained(source, code, overrides)
    return _write(trained if form == "keras" else _in_float32(trained), form, target, part)


def _files(form: str, target: Path) -> tuple[Path, ...]:
    if form not in ("yaml", "json"):
        return (target,)
    # Never `NAME.weights.h5`: Keras takes that for its newer layout.
    return target, target.with_name("weights.h5" if target.stem == "model" else f"{target.stem}_weights.h5")


def _write(trained: Trained, form: str, target: Path, part: str | None = None) -> Exported:
    from specc.compiler import part_network

    network = part_network(trained.network, part) if part else trained.network
    files = _files(form, target)
    try:
        with replacing(target) as draft:
            note = _write_draft(trained, network, form, draft, files[-1], part)
    except SpeccError as failure:
        raise SpeccError(
            replace(found, position=Position(str(target))) for found in failure.diagnostics
        ) from None
    return Exported(files, (replace(note, position=Position(str(target))),) if note else ())


def _write_draft(
    trained: Trained, network: Network, form: str, draft: Path, weights: Path, part: str | None
) -> Diagnostic | None:
    from specc.interop.exports import keras_files, litert, saved_model

    if form in ("onnx", "litert") and network.model.inputs[0].shape[0]:
        message = f"`{form}` cannot carry the state of a `stateful` layer from one call to the next"
        raise error("export-failed", message, help="use `saved_model` or `keras`, which can")
    if form == "keras":
        keras_files.write_keras(network.model, draft, trained.code.objects)
    elif form in ("yaml", "json"):
        with replacing(weights) as weights_draft:
            reason = keras_files.write_text(
                network.model, draft, weights_draft, trained.code.objects, form == "json"
            )
        if reason:
            advice = "`specc.model_from_yaml` opens it, and TensorFlow 2.5 does not"
            return Diagnostic(
                "keras3-layout", f"{draft.name} is in Keras 3's layout: {reason}", None, advice, "note"
            )
    elif form == "saved_model":
        from specc.data import Codec

        codec = Codec.of(trained.fitted, trained.spec, trained.network)
        saved_model.write_saved_model(
            network, codec.for_part(trained.network, network, part) if part else codec, draft
        )
    elif form == "onnx":
        from specc.interop.exports.onnx import write_onnx

        write_onnx(network, draft)
    elif litert.write_litert(network, draft):
        message = f"{draft.name} takes one row at a time: LiteRT's recurrent layers need a fixed batch size"
        return Diagnostic("fixed-batch", message, severity="note")
    return None


def _in_float32(trained: Trained) -> Trained:
    """Mixed precision is a way to train; the weights are float32, and other runtimes lack bfloat16."""
    if not trained.spec.train.precision.startswith("mixed"):
        return trained
    from specc.compiler import assign_weights, build_network

    spec = replace(trained.spec, train=replace(trained.spec.train, precision="float32"))
    network = build_network(spec, trained.code)
    assign_weights(network.model, trained.network.model.get_weights())
    return replace(trained, spec=spec, network=network)


def _check_installed(form: str, position: Position | None) -> None:
    if form == "onnx" and not all(map(find_spec, _ONNX_PACKAGES)):
        advice = f"install specc with its `onnx` extra, or run `pip install {' '.join(_ONNX_PACKAGES)}`"
        raise error(
            "missing-extra", "the `onnx` format needs packages that are not installed", position, advice
        )


def check_free(path: Path, sources: Iterable[Path], force: bool) -> None:
    """Refuse to write over a source at all, and over an earlier result without `force`."""
    if not path.exists() or not (any(path.iterdir()) if path.is_dir() else path.stat().st_size):
        return
    place = Position(str(path))
    if any(source.exists() and path.samefile(source) for source in sources):
        raise error("exists", "the result would replace what it is made from", place, "give another `-o`")
    if path.is_dir() and not (path / "saved_model.pb").exists():
        raise error("exists", "this folder holds other files", place, "give a new or empty folder as `-o`")
    if not force:
        raise error("exists", "this exists already", place, "give another `-o`, or replace it with `--force`")
