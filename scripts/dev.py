"""Set up `.venv` in this checkout, then open the app or run the tests.

python3 scripts/dev.py app [ARGUMENTS OF llmeval]
python3 scripts/dev.py test [ARGUMENTS OF pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Skipped while pyproject.toml is what it was at the last installation."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / "llmeval-installed"
    if stamp.exists() and stamp.read_text() in (digest + extras, digest + "[dev]"):
        return
    print("Installing into .venv, which takes a minute the first time.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed: see pip's message above.")
    stamp.write_text(digest + extras)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("llmeval needs Python 3.11 or later.")
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command == ["app"]:
        install("")
        return subprocess.call([str(PYTHON), "-m", "llmeval_tui", *arguments])
    if command == ["test"]:
        install("[dev]")
        # Tests start many processes, each of which would compile all that it imports.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        return subprocess.call([str(PYTHON), "-m", "pytest", "-n", "auto", *arguments], cwd=ROOT)
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main())
