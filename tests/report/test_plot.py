import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pygraphviz
import pytest
from PIL import Image

FIRES = """
blocks:
  fire:
    layers:
      - {Dense: 2, name: squeezed}
      - {Dense: 3, name: left}
      - {Dense: 3, name: right, from: squeezed}
      - {Concatenate: {}, from: [left, right]}
shared:
  tower:
    layers: [{fire: {}, repeat: 3}]
model:
  inputs: {a: [4], b: [4]}
  layers:
    - {tower: {}, from: a, name: one}
    - {tower: {}, from: b, name: other}
    - {Lambda: abs(one - other), name: gap}
"""


def arrows(dot):
    graph = pygraphviz.AGraph(string=dot)
    names = {node: re.search("<b>(.*?)</b>", node.attr["label"])[1] for node in graph.nodes()}
    return [(names[start], names[end]) for start, end in graph.edges()]


@pytest.mark.parametrize(
    ("file", "start"),
    [
        ("g.PNG", b"\x89PNG"),
        ("g.pdf", b"%PDF"),
        ("new/g.svg", b"<?xml"),
        ("g.dot", b"strict digraph"),
        ("g.mmd", b"flowchart TB"),
        ("g.md", b"```mermaid"),
    ],
)
def test_the_suffix_picks_the_format(cli, write, file, start):
    assert cli("plot", write(FIRES), "-o", file).stdout == f"{file}\n"
    assert Path(file).read_bytes().startswith(start)


def test_a_png_needs_neither_dot_nor_fonts(write, tmp_path):
    fonts = write(f"<fontconfig><dir>{tmp_path}/none</dir></fontconfig>", "fonts.conf")
    letters = [write(f"model: {{inputs: {{{n}: [2]}}, layers: [{{Dense: 1}}]}}", f"{n}.yaml") for n in "io"]
    script = (
        "import sys, specc.cli.main as m\nfor f in sys.argv[1:]: m.main(['plot', f], standalone_mode=False)"
    )
    environment = os.environ | {"PATH": "", "FONTCONFIG_FILE": str(fonts)}
    done = subprocess.run(
        [sys.executable, "-c", script, *letters], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("i.png\no.png\n", "")
    assert Image.open("i.png").tobytes() != Image.open("o.png").tobytes()  # without a font, both are one box


def test_a_shared_model_is_drawn_once_with_its_blocks_as_groups(cli, write, texts):
    found = texts(cli("plot", write(FIRES), "--format", "svg", "-o", "-").stdout_bytes)
    assert found.count("squeezed") == 3
    assert found.count("shared weights") == 2
    assert {"fire", "fire_2", "abs(one - other)", "Lambda", "[6]", "3 units"} <= set(found)
    assert "tower: shared, used twice, 92 parameters" in found


def test_depth_folds_blocks_and_keeps_the_arrows(cli, write):
    outer = [("a", "one"), ("b", "other"), ("one", "gap"), ("other", "gap")]
    inner = [("input", "fire"), ("fire", "fire_1"), ("fire_1", "fire_2")]
    for depth, expected in [(0, outer), (1, outer + inner)]:
        assert sorted(
            arrows(cli("plot", write(FIRES), "--format", "dot", "--depth", depth).stdout)
        ) == sorted(expected)


def test_the_trunk_stays_on_one_line(cli, project):
    svg = cli("plot", project / "specs/squeezenet.yaml", "--format", "svg", "-o", "-").stdout
    places = [float(x) for x in re.findall(r' x="([\d.]+)"[^>]*>squeezed<', svg)]
    assert len(places) == 8
    assert max(places) - min(places) < 10


@pytest.mark.parametrize("name", ['<b>&amp;"é"', "]", "`a`#35;$$b$$"])
def test_names_stay_text(cli, write, texts, name):
    layers = [{"Dense": 2, "name": name}, {"Lambda": "x * (x < 1)"}]
    spec = write(json.dumps({"model": {"inputs": {"x": [2]}, "layers": layers}}), "a.json")
    assert {name, "x * (x < 1)"} <= set(texts(cli("plot", spec, "--format", "svg", "-o", "-").stdout_bytes))
    assert len(arrows(cli("plot", spec, "--format", "dot").stdout)) == 2
    written = re.findall("<b>(.*?)</b>", cli("plot", spec, "--format", "mermaid").stdout)[1]
    assert not set(written) & set('<>&"`$]')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), written) == name


def test_a_graph_too_tangled_to_lay_out_is_refused(cli, write):
    layers = [
        {"Add": {}, "name": f"n{i}", "from": ["x", "x", *(f"n{j}" for j in range(i))]} for i in range(30)
    ]
    spec = write(json.dumps({"model": {"inputs": {"x": [2]}, "layers": layers}}), "a.json")
    assert "error[limit]" in cli("plot", spec).stderr
    assert cli("plot", spec, "-o", "a.dot").exit_code == 0


@pytest.mark.parametrize(
    "options",
    [
        "-o a.jpg",
        "b.yaml",
        "--curves --embedding x",
        "--curves -o a.dot",
        "--curves --depth 0",
        "--color y",
        "--curves --set seed=1",
    ],
)
def test_options_that_do_not_fit_are_usage_errors(cli, options):
    assert cli("plot", "a.yaml", *options.split()).exit_code == 2
