import json
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import specc

GOOD = "model:\n  inputs: {x: [4]}\n  layers:\n    - Dense: 1\n"
BAD = GOOD.replace("Dense", "Dnse")
DOUBTFUL = f"params: {{width: 8}}\n{GOOD}"


def test_a_warning_fails_only_under_strict_and_a_comment_silences_it(cli, write):
    assert cli("validate", write(DOUBTFUL)).exit_code == 0
    assert cli("validate", "--strict", write(DOUBTFUL)).exit_code == 1
    for comment, status in [("ignore[unused-param]", 0), ("ignore", 0), ("ignore[shape]", 1)]:
        assert (
            cli("validate", "--strict", write(DOUBTFUL.replace("8}", f"8}}  # specc: {comment}"))).exit_code
            == status
        )
    assert cli("validate", write(BAD.replace(": 1", ": 1  # specc: ignore"))).exit_code == 1


def test_train_refuses_what_validate_calls_an_error(cli, write, project):
    shutil.copytree(project / "specs/data", "data")
    result = cli(
        "train", write((project / "specs/penguins.yaml").read_text().replace(", activation: softmax", ""))
    )
    assert (result.exit_code, Path("runs").exists()) == (1, False)
    assert "error[logits-mismatch]" in result.stderr


def test_a_folder_gives_its_specs_and_nothing_else(cli, write):
    write(GOOD, "models/good.yml")
    write(json.dumps(yaml.safe_load(BAD), indent="\t"), "models/deep/bad.json")
    write("model:\n  layers: [\n", "models/broken.yaml")
    write("services: {web: {image: nginx}}", "models/compose.yaml")
    write("{{ not yaml", "models/template.yaml")
    write("model: {layers: 12}", "models/other_tool.yaml")
    write('{"extends": "./tsconfig.base.json"}', "models/tsconfig.json")
    write(BAD, "models/.hidden/bad.yaml")
    result = cli("validate", "models", "--format", "json")
    assert [found["file"] for found in json.loads(result.stdout)] == [
        "models/broken.yaml",
        "models/deep/bad.json",
    ]
    assert "3 specs checked" in result.stderr


def test_a_base_is_checked_through_the_specs_that_extend_it(cli, write):
    base = "model:\n  layers:\n    - Dense: $width\nloss: mse\n"
    write(base, "base.yaml")
    assert cli("validate", "base.yaml").exit_code == 1
    write("extends: base.yaml\nparams: {width: 2}\nmodel: {inputs: {x: [4]}}", "heir.yaml")
    assert [cli("validate", "--strict", path).exit_code for path in (".", "base.yaml")] == [0, 0]
    write(base.replace("mse", "msee"), "base.yaml")
    assert cli("validate", ".").stdout.count("did you mean `mse`") == 1


def test_without_the_data_it_says_what_it_skipped(cli, write, project):
    path = write((project / "specs/penguins.yaml").read_text())
    assert "penguins.csv" in cli("validate", path).stdout
    result = cli("validate", "--no-data", "--strict", path)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "the data were not read" in result.stderr


def test_json_has_the_documented_fields(cli, write):
    write(BAD)
    (found,) = json.loads(cli("validate", "spec.yaml", "--format", "json").stdout)
    assert found == {
        "file": "spec.yaml", "line": 4, "column": 7, "severity": "error", "code": "unknown-kind",
        "message": "there is no layer `Dnse`", "help": "did you mean `Dense`?",
    }  # fmt: skip


def test_an_annotation_is_one_line_whatever_the_spec_holds(cli, write):
    write(GOOD + '"a\\n::warning::100%": 1\n', "a,b.yaml")
    (line,) = cli("validate", "a,b.yaml", "--format", "github").stdout.splitlines()
    assert line.startswith("::error file=a%2Cb.yaml,line=5,col=1,")
    assert "a%0A::warning::100%25" in line


def test_sarif_conforms_to_its_schema(cli, write):
    write(BAD, "bad one.yaml")
    write(DOUBTFUL, "doubtful.yaml")
    report = json.loads(cli("validate", ".", "absent.yaml", "--format", "sarif").stdout)
    schema = json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_text())
    jsonschema.validate(report, schema)
    assert [result["level"] for result in report["runs"][0]["results"]] == ["error", "error", "warning"]


def test_nothing_is_written_and_no_code_runs(cli, write, tmp_path):
    write("open('ran', 'w')", "mine.py")
    write(
        GOOD
        + "loss: code.mine\ncallbacks: [TensorBoard, {CSVLogger: a/log.csv}, {ModelCheckpoint: b/m.keras}]"
    )
    assert "--code" in cli("validate", "spec.yaml").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "spec.yaml"]


@pytest.mark.parametrize(
    "arguments", [["--help"], ["validate", "spec.yaml"], ["train", "spec.yaml"], ["schema"]]
)
def test_help_and_schema_errors_do_not_import_tensorflow(write, arguments):
    write(BAD)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "specc", *arguments], capture_output=True, text=True
    )
    assert "specc.diagnostics" in done.stderr
    assert "tensorflow" not in done.stderr and "Traceback" not in done.stderr


def test_a_stand_in_causes_no_false_error_and_hides_no_real_one(cli, write):
    data = "data: {source: {table: absent.csv}, inputs: {x: [a, b]}, targets: {y: y}}\nloss: mse\n"
    residual = "{Dense: 7, name: wide}\n    - {Add: {}, from: [%s, wide]}"
    model = f"{data}model:\n  layers:\n    - {{Dense: 3, name: narrow}}\n    - {residual}"
    assert cli("validate", "--no-data", "--strict", write(model % "x")).exit_code == 0
    assert "error[shape]" in cli("validate", "--no-data", write(model % "narrow")).stdout


def test_specs_that_share_their_data_each_get_their_own_messages(cli, write):
    text = 'data: {source: {synthetic: {rows: 9, fields: {x: "normal()", y: "integers(2) + 1"}}}, targets: {y: {array: y}}}\n'
    for name in "ab":
        write(text + "model: {layers: [{Dense: {units: 1, activation: sigmoid}}]}\nloss: bce", f"{name}.yaml")
    found = json.loads(cli("validate", ".", "--format", "json").stdout)
    assert [(each["file"], each["code"]) for each in found] == [
        ("a.yaml", "label-range"),
        ("b.yaml", "label-range"),
    ]


def test_starting_weights_are_held_against_the_model(cli, write):
    specc.build(write(GOOD)).save("start.keras")
    assert cli("validate", write(f"{GOOD}weights: start.keras")).exit_code == 0
    assert "weights-mismatch" in cli("validate", write(f"{GOOD}    - Dense: 2\nweights: start.keras")).stdout
