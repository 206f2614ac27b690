"""The peers' own virtual environments, made beside `.venv` when they are first needed."""

import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parent.parent.parent
PACKAGES = {
    "jax": ["jax==0.12.2", "keras==3.16.0", "scipy"],
    "torch": ["torch==2.16.0", "numpy"],
    "ludwig": ["ludwig==0.17.10"],
}


def python_for(peer):
    """That environment's interpreter, or None if it cannot be made here."""
    folder = PROJECT / f".venv-{peer}"
    python, finished = folder / "bin/python", folder / "installed.txt"
    if finished.exists() and finished.read_text().split() == PACKAGES[peer]:
        return python
    base = _python_3_12() if peer == "ludwig" else sys.executable
    print(f"installing {' '.join(PACKAGES[peer])} in {folder.name}", file=sys.stderr)
    steps = [base, "-m", "venv", folder], [python, "-m", "pip", "install", "--quiet", *PACKAGES[peer]]
    if base is None or any(subprocess.run(step, stdout=sys.stderr).returncode for step in steps):
        print(f"{peer} is left out: {'pip failed' if base else 'it needs Python 3.12'}", file=sys.stderr)
        return None
    finished.write_text("\n".join(PACKAGES[peer]))
    return python


def _python_3_12():
    return next(Path.home().glob(".pyenv/versions/3.12*/bin/python"), None) or shutil.which("python3.12")
