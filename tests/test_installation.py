"""Missing extras, and installations that cannot be written to."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tractwise
from tractwise import extras

ROOT = Path(__file__).parents[1]


def test_the_extras_are_those_of_the_project():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    names = {extra: tuple(re.match(r"[\w-]+", line)[0] for line in lines) for extra, lines in declared.items()}
    del names["test"]
    assert names == extras.EXTRAS


@pytest.mark.parametrize(
    ("installed", "expected"),
    [
        ({"pip"}, ["/my env/python", "-m", "pip", "install", "torch", "transformers"]),
        ({"torch"}, ["uv", "pip", "install", "--python", "/my env/python", "transformers"]),
    ],
)
def test_a_missing_extra_gives_a_command_for_this_python(monkeypatch, installed, expected):
    monkeypatch.setattr(extras, "find_spec", lambda name: name in installed or None)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(tractwise.TractwiseError, match="^This needs the `encoder` extra") as caught:
        extras.require_extra("encoder", "This")
    assert shlex.split(str(caught.value).partition("with: ")[2]) == expected


def test_nothing_tells_users_to_install_our_name_from_an_index():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.py"), *ROOT.glob("papers/*.py")]
    assert [file for file in files if re.search(r"install ['\"`]?tractwise", file.read_text(encoding="utf-8"))] == []


@pytest.fixture
def run_read_only(tmp_path):
    """Run a kernel in a copy of the package. Files stand where numba's folders would go, which stops even root."""
    package = tmp_path / "site" / "tractwise"
    shutil.copytree(Path(tractwise.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__", "*.model"))
    for folder in [package, *filter(Path.is_dir, package.iterdir())]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    environment.update(HOME=f"{tmp_path}/home", TMPDIR=f"{tmp_path}/tmp", PYTHONPATH=str(package.parent))

    def run(first=""):
        script = (
            f"{first}\nimport numpy; from tractwise.acoustics.lpc import predictors\n"
            "print(predictors(numpy.array([[4.0], [1.0]])).item(), len(predictors.stats.cache_hits))"
        )
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder is not found by HOME")
def test_a_read_only_installation_runs_and_compiles_once(run_read_only):
    assert run_read_only() == ["0.25", "0"]
    assert run_read_only(first="import numba") == ["0.25", "1"]


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder is not found by HOME")
def test_a_cache_that_others_can_write_to_is_not_used(run_read_only, tmp_path):
    shared = tmp_path / "tmp" / f"tractwise-kernels-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert run_read_only() == ["0.25", "0"]
    assert list((tmp_path / "tmp").rglob("*")) == [shared]
