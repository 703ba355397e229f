"""scripts/project.py, in a stand-in for the checkout. Nothing is installed."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The script, with the commands that it would run in `calls`."""
    (tmp_path / "scripts").mkdir()
    (tmp_path / ".venv").mkdir()
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_text(name)
    path = shutil.copy(Path(__file__).parents[1] / "scripts/project.py", tmp_path / "scripts")
    spec = importlib.util.spec_from_file_location("project", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.calls = []
    module._call = module._become = module.calls.append
    monkeypatch.delenv("PYTHON", raising=False)
    return module


def test_an_environment_is_made_once_and_updated_in_place(project, tmp_path):
    project.set_up()
    project.set_up()
    assert [call[2].split()[0] for call in project.calls] == ["venv", "pip", "import"]
    project.PYTHON = sys.executable
    (tmp_path / "constraints.txt").write_text("newer")
    project.set_up()
    assert [call[2].split()[0] for call in project.calls[3:]] == ["pip", "import"]


def test_a_failed_install_is_tried_again(project, tmp_path):
    project._call = sys.exit
    with pytest.raises(SystemExit):
        project.set_up()
    assert not (tmp_path / ".venv/.installed").exists()


def test_without_a_suitable_python_nothing_is_cleared(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", str(tmp_path / "no-python"))
    with pytest.raises(SystemExit, match="or newer is needed"):
        project.set_up()
    assert not project.calls


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
@pytest.mark.parametrize("failing", ["none", "mypy", "pytest"])
def test_the_checks_come_from_the_environment_and_any_can_fail(project, tmp_path, monkeypatch, capfd, failing):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.environ["PATH"])
    project.PROGRAMS.mkdir()
    for name in ("mypy", "pytest"):
        (project.PROGRAMS / name).write_text(f'#!/bin/sh\nprintf "[%s]" {name} "$@"\nexit {int(name == failing)}')
        (project.PROGRAMS / name).chmod(0o700)
    with pytest.raises(SystemExit) as ending:
        project.test(["-k", "a or b"])
    assert ending.value.code == (failing != "none")
    assert {Path(call[0]).parent for call in project.calls} == {project.PROGRAMS}
    assert capfd.readouterr().out.endswith("[-k][a or b][mypy]")
