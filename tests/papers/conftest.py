import importlib
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

PAPERS = Path(__file__).parents[2] / "papers"


@pytest.fixture(scope="session")
def script():
    """Import one of the scripts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PAPERS)
        yield importlib.import_module


@pytest.fixture(scope="session")
def timit(script, tmp_path_factory):
    """A tree of simulated speakers, and their true stretch factors."""
    folder = tmp_path_factory.mktemp("TIMIT")
    return folder, script("simulate").simulate(folder, (10, 4), sentences=4).set_index("speaker")


@pytest.fixture(scope="session")
def run(script):
    """Run a script as from the shell, and read its results."""

    def run(name, train, test, output, *options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [name, str(train), str(test), "-o", str(output), *options])
            runpy.run_path(str(PAPERS / f"{name}.py"), run_name="__main__")
        return pd.read_csv(output / "results.csv", index_col=["experiment", "condition"]).sort_index()

    return run
