import os
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def kaldi():
    """Run one of Kaldi's programs and return what it prints. Skipped unless they are on PATH."""
    if not shutil.which("extract-segments"):
        pytest.skip("Kaldi is not on PATH")

    def run(*arguments, cwd=None):
        return subprocess.run([*map(os.fspath, arguments)], cwd=cwd, check=True, capture_output=True, text=True).stdout

    return run
