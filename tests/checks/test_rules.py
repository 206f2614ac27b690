import pytest

from tools import rules_page

FOLDERS = pytest.mark.parametrize("folder", rules_page.folders(), ids=lambda folder: folder.name)


@FOLDERS
def test_the_bad_spec_gives_its_one_message(folder):
    output = rules_page.output_of(folder, "bad.yaml")
    assert output == (folder / "expected.txt").read_text(encoding="utf-8")
    assert output.count("-->") == output.count("= help:") == 1
    assert f"[{folder.name}]" in output.splitlines()[0]


@FOLDERS
def test_the_near_miss_passes(folder):
    assert rules_page.output_of(folder, "good.yaml") == ""


def codes(cli, path):
    return [
        line.partition("[")[2].partition("]")[0]
        for line in cli("validate", path).stdout.splitlines()
        if "]: " in line
    ]


SOFTMAX, SIGMOID = "{Dense: {units: 3, activation: softmax}}", "{Dense: {units: 1, activation: sigmoid}}"
LOGITS = "{BinaryCrossentropy: {from_logits: true}}"
SPARSE = "sparse_categorical_crossentropy"


@pytest.mark.parametrize(
    ("layers", "loss", "rest", "expected"),
    [
        ("{Dense: 6}, {Reshape: [2, 3]}", SPARSE, "", ["logits-mismatch"]),
        ("{Reshape: [2, 2]}, {TimeDistributed: {layer: {Dense: 3}}}", SPARSE, "", ["logits-mismatch"]),
        ("head", SPARSE, "blocks: {head: {layers: [{Dense: 3}]}}", ["logits-mismatch"]),
        ("head, Flatten", LOGITS, f"shared: {{head: {{layers: [{SIGMOID}]}}}}", ["logits-mismatch"]),
        ("head, Flatten", SPARSE, f"shared: {{head: {{layers: [{SOFTMAX}]}}}}", []),
        ("{Dense: 3}, {Lambda: softmax(x)}", SPARSE, "", []),
        ("{Dense: 3}, {Lambda: softmax(x)}", "{SparseCategoricalCrossentropy: {from_logits: true}}", "", ["logits-mismatch"]),
        ("{Dense: 3}, {Activation: relu}", SPARSE, "", ["logits-mismatch"]),
        (SIGMOID, SPARSE, "", ["activation-mismatch"]),
        (SOFTMAX, SPARSE, "metrics: [Precision]", ["metric-mismatch"]),
        (SOFTMAX, SPARSE, "metrics: [categorical_accuracy]", ["metric-mismatch"]),
        (SOFTMAX, "categorical_crossentropy", "metrics: [Precision, AUC, {F1Score: {average: macro}}]", []),
        (SOFTMAX, "categorical_crossentropy", "metrics: [F1Score]\ntrain: {monitor: val_f1_score}", ["unknown-monitor"]),
        (SIGMOID, "bce", "metrics: [Accuracy]", ["metric-mismatch"]),
        (SIGMOID, "bce", "metrics: [F1Score]", ["metric-mismatch"]),
        (SIGMOID, "bce", "metrics: [accuracy, AUC, Recall, mae]\ntrain: {monitor: val_auc}", []),
        (SIGMOID, "bce", "metrics: [accuracy]\ncallbacks: [{EarlyStopping: {monitor: val_acc}}]", ["old-spelling"]),
        ("{Dense: 1}", LOGITS, "metrics: [AUC]", ["metric-mismatch"]),
        ("{Dense: 1}", LOGITS, "metrics: [{AUC: {from_logits: true}}, accuracy]", []),
        ("{Dense: 1}", "mse", "callbacks: [{ModelCheckpoint: 'e{epoch}-{val_acc:.2f}.keras'}]", ["unknown-monitor"]),
        ("{Dense: 1}", "mse", "callbacks: [{ModelCheckpoint: 'e{epoch:02d}-{val_loss:.2f}.keras'}]", []),
        ("{Dense: 1}", "mse", "callbacks: [{ModelCheckpoint: best.txt}]", ["wrong-value"]),
        ("{Dense: 1}", "mse", "callbacks: [{EarlyStopping: {patience: 2}}, {ReduceLROnPlateau: {patience: 3}}]", ["idle-patience"]),
        ("{Dense: 1}", "mse", "optimizer: {Adam: {clipnorm: 1, clipvalue: 1}}", ["wrong-value"]),
        ("{Dense: 1}", "mse", "train: {phases: [{epochs: 1, freeze: dens}]}", ["unknown-name"]),
        ("{Rescaling: 0.004}, {Rescaling: 0.004}, {Dense: 1}", "mse", "", ["pixels-scaled-twice"]),
        ("{Dense: 1, name: my layer}", "mse", "", ["wrong-value"]),
    ],
)  # fmt: skip
def test_rules_see_through_the_ways_of_writing_a_model(cli, write, layers, loss, rest, expected):
    assert (
        codes(cli, write(f"model: {{inputs: {{x: [4]}}, layers: [{layers}]}}\nloss: {loss}\n{rest}"))
        == expected
    )
