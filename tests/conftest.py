import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from specc.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def project():
    """The root of the checkout."""
    return Path(__file__).parent.parent


@pytest.fixture
def write(tmp_path, monkeypatch):
    """`write(text, name)` makes a file in an empty working directory, and gives its path."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="spec.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """`cli("train", spec)` runs a command in this process. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
