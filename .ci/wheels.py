"""Check that a plain install needs no compiler on any system and Python that we support.

An installer takes the newest release that our bounds allow, even if it has no wheel for that system. So the
dependencies must resolve to the same versions when only wheels are allowed.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

from uv import find_uv_bin

PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
]
PYTHONS = ["3.11", "3.12", "3.13"]
OLDEST_MACOS = "13.0"


def resolve(platform: str, python: str, *options: str) -> set[str]:
    """The `name==version` of every package that would be installed."""
    project = Path(__file__).parents[1] / "pyproject.toml"
    command = [find_uv_bin(), "pip", "compile", project, "--quiet", "--no-header", "--no-annotate", *options]
    command += ["--python-platform", platform, "--python-version", python]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return set(subprocess.check_output(command, env=environment, text=True).split())


def main() -> None:
    failures = []
    for platform, python in product(PLATFORMS, PYTHONS):
        from_source = resolve(platform, python) - resolve(platform, python, "--only-binary=:all:")
        if from_source:
            failures.append(f"{platform}, Python {python}: no wheels for some of {', '.join(sorted(from_source))}")
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
