"""Sets up .venv with the pinned versions, then runs a recipe or the checks in it, on any system.

python scripts/project.py setup
python scripts/project.py run KEY=VALUE ...    accelerate launch train.py
python scripts/project.py test [ARGUMENT ...]  every check; the arguments go to pytest

Making .venv takes Python 3.15 or newer: the one that PYTHON names, or else this one.
"""

# An older Python must be able to run this file, to say that it is too old.
import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if sys.platform == "win32" else "python"))
_IS_USABLE = "import sys, {}; sys.exit(sys.version_info < (3, 15))"
_LINTERS = ("ruff check .", "ruff format --check .", "deno lint --quiet stk_train/report/templates", "lint-imports")
_TESTS = "pytest --quiet --numprocesses 2 --dist loadgroup"


def set_up() -> None:
    """Installs the project into .venv, unless that is up to date."""
    stamp = VENV / ".installed"
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")))
    if stamp.is_file() and stamp.read_text() == wanted.hexdigest():
        return
    # An environment that an older Python made cannot be upgraded in place.
    if not _is_usable(PYTHON, "pip"):
        python = os.environ.get("PYTHON") or sys.executable
        if not _is_usable(python, "venv"):
            sys.exit("Python 3.15 or newer is needed. Set PYTHON to one.")
        _call([python, "-m", "venv", "--clear", str(VENV)])
    print("Installing into .venv, which takes a few minutes.", flush=True)
    options = ["--quiet", "--no-compile", "--constraint", "constraints.txt", "--editable", ".[dev]"]
    _call([PYTHON, "-m", "pip", "install", *options])
    # This shows that the libraries load, and compiles the few of their files that are used.
    _call([PYTHON, "-c", "import stk_train.commands.train, stk_train.pipeline.tuning"])
    stamp.write_text(wanted.hexdigest())


def run(arguments: list[str]) -> None:
    """Becomes `accelerate launch train.py` with these `arguments`, in the caller's folder."""
    _become([PYTHON, str(ROOT / "scripts/launch.py"), "--quiet", str(ROOT / "train.py"), *arguments])


def test(arguments: list[str]) -> None:
    """Runs the linters, and then mypy beside pytest, which gets these `arguments`. It fails if any does."""
    os.chdir(ROOT)
    os.environ["PATH"] = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    for linter in _LINTERS:
        _call(_locate(linter))
    # By itself, mypy would leave all cores but one idle for a minute.
    with subprocess.Popen(_locate("mypy"), stdout=subprocess.PIPE) as types:
        status = subprocess.call([*_locate(_TESTS), *arguments])
        sys.stdout.buffer.write(types.communicate()[0])
    sys.exit(status or types.returncode)


def _locate(command: str) -> list[str]:
    program, *arguments = command.split()
    return [str(PROGRAMS / program), *arguments]


def _is_usable(python: str, module: str) -> bool:
    try:
        return not subprocess.call([python, "-c", _IS_USABLE.format(module)], stderr=subprocess.DEVNULL)
    except OSError:
        return False


def _call(command: list[str]) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def _become(command: list[str]) -> None:
    if sys.platform != "win32":
        os.execv(command[0], command)
    # There, exec would give the prompt back at once. Ctrl-C reaches the command by itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    commands = {"setup": lambda _: None, "run": run, "test": test}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    # With no bytecode kept, every start would spend 20 s on compiling the libraries.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    set_up()
    commands[sys.argv[1]](sys.argv[2:])
