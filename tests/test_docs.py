"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from specc.cli.main import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, mark):
    return [
        pytest.param(block, id=f"{page.stem}-{index}")
        for page in PAGES
        for index, block in enumerate(re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8")))
        if re.search(mark, block, re.MULTILINE)
    ]


@pytest.mark.parametrize("text", examples("yaml", "^model:"))
def test_a_spec_in_the_manual_is_valid(cli, write, text):
    result = cli("validate", "--no-data", "--strict", write(text))
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("text", examples("python", "specs/penguins.yaml"))
def test_python_in_the_manual_runs(write, capsys, text):
    shutil.copytree(ROOT / "specs", "specs")
    exec(text, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', prose):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                target
            )


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_shows_an_example_and_has_the_flags_that_the_manual_gives_it(cli, name):
    shown = cli(name, "--help").stdout
    assert re.search(rf"Examples?:\n +specc {name}", shown)
    for page in PAGES:
        for line in re.findall(rf"specc {name} [^`\n#|]*", page.read_text("utf-8")):
            assert all(flag in shown for flag in re.findall(r"(?<= )--[a-z-]+", line)), (page.name, line)


def test_the_shell_completes_commands():
    environment = {"_SPECC_COMPLETE": "bash_complete", "COMP_WORDS": "specc va", "COMP_CWORD": "1"}
    assert CliRunner().invoke(main, prog_name="specc", env=environment).output.strip() == "plain,validate"
