import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import specc

CLASSES = ["<script>alert(1)</script>", 'a&b "c"', "plain"]
FLOWERS = """
name: flowers
description: "</title><b>bold</b>"
params: {width: 8}
data:
  source: {table: flowers.csv}
  inputs: {features: [a, b]}
  targets: {kind: kind}
  split: {validation: 0.2, test: 0.3}
model:
  layers:
    - {Dense: {units: $width, activation: tanh}, name: hidden}
    - {Dense: {units: $data.kind.classes, activation: softmax}, name: kind}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: {learning_rate: 0.05}}
train: {epochs: 5, plan: loop}
"""


@pytest.fixture(scope="session")
def flowers(tmp_path_factory):
    """A folder with flowers.yaml, its table of three overlapping classes, and two runs under runs/."""
    folder, random = tmp_path_factory.mktemp("flowers"), np.random.default_rng(0)
    lines = ["a,b,kind,site"]
    for row in range(150):
        a, b = random.normal(2 * (row % 3), 1, 2)
        name = CLASSES[row % 3].replace('"', '""')
        lines.append(f'{a:.3f},{b:.3f},"{name}",{"north" if row < 75 else "south"}')
    (folder / "flowers.csv").write_text("\n".join(lines))
    spec = folder / "flowers.yaml"
    spec.write_text(FLOWERS)
    specc.train(spec, ["params.width=1", "train.epochs=1"], out=folder / "runs/flowers/001", quiet=True)
    specc.train(spec, out=folder / "runs/flowers/002", quiet=True)
    return folder


@pytest.fixture(scope="session")
def classes():
    return CLASSES


@pytest.fixture
def summary(cli, write):
    """`summary(text)` is what `specc summary --format json` says of that spec."""

    def summary(text, *options):
        result = cli("summary", write(text), "--format", "json", *options)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return summary


@pytest.fixture
def texts():
    """`texts(svg)` lists the strings in a picture, which must be well-formed XML."""
    return lambda svg: [it.text for it in ElementTree.fromstring(svg).findall(".//{*}text")]


class Page(HTMLParser):
    """A report as a browser reads it: its tags, its strings, and the table under each heading."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.strings, self.tables = [], [], {}
        self._open = self._heading = None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._open = tag
        if tag == "tr":
            self.tables.setdefault(self._heading, []).append([])
        elif tag in ("td", "th"):
            self.tables[self._heading][-1].append("")

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.strings.append(data)
        if self._open in ("h2", "h3"):
            self._heading = data
        elif self._open in ("td", "th", "span"):
            self.tables[self._heading][-1][-1] += data


@pytest.fixture
def page():
    return lambda run: Page((run / "report.html").read_text("utf-8"))
