import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from tractwise.corpus.records import Interval
from tractwise.corpus.textgrid import Tier, format_textgrid


@pytest.fixture
def make(tmp_path):
    """Fill the test's folder. A file is text, bytes, seconds of noise, samples, or a list of (name, intervals)."""

    def make(files, rate=16000):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int | float):
                content = np.random.default_rng(0).uniform(-0.1, 0.1, round(content * rate))
            if isinstance(content, list):
                tiers = [Tier(tier, [Interval(*item) for item in items], *rest) for tier, items, *rest in content]
                content = format_textgrid(tiers, max(item.end for tier in tiers for item in tier.intervals))
            if isinstance(content, np.ndarray):
                soundfile.write(path, content, rate)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return make


@pytest.fixture(scope="session")
def kaldi():
    """Run one of Kaldi's programs and return what it prints. Skipped unless they are on PATH."""
    if not shutil.which("extract-segments"):
        pytest.skip("Kaldi is not on PATH")

    def run(*arguments, cwd=None):
        return subprocess.run([*map(os.fspath, arguments)], cwd=cwd, check=True, capture_output=True, text=True).stdout

    return run
