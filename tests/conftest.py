from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import settings

from tractwise.corpus.records import Interval, Tier
from tractwise.formats.textgrid import format_textgrid

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora beside the checkout. Tests that ask for it are skipped where it is absent."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real corpora beside the checkout")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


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
