"""The manual's examples. On each page the `console` and `python` blocks run in order, beside a copy of examples/."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tractwise.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.M | re.S)


def blocks(page):
    """(line number, language, text) of the blocks that are meant to run."""
    text = page.read_text(encoding="utf-8")
    return [
        (text.count("\n", 0, found.start()) + 1, found[2], re.sub(f"(?m)^{found[1]}", "", found[3]))
        for found in FENCE.finditer(text)
        if found[2] in ("console", "python")
    ]


def commands(block):
    """If any line starts with a prompt, the others are output. A here-document stays with its command."""
    prompt = r"\$ " if re.search(r"(?m)^\$ ", block) else ""
    command = rf"(?m)^{prompt}([^#\s].*<< *'?(\w+)'?.*\n(?:.*\n)*?\2$|[^#\s].*)"
    return [found[1] for found in re.finditer(command, block.replace("\\\n", ""))]


def run(command):
    """A plain tractwise command runs in this process, which saves its start-up. The rest go to the shell."""
    if command.startswith("tractwise ") and not re.search(r"[|<>*;&$]", command):
        assert not app(shlex.split(command, comments=True)[1:], standalone_mode=False), command
    else:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path})
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for line, language, block in blocks(page):
        if language == "python":
            exec(compile("\n" * line + block, str(page), "exec"), names)
        else:
            assert commands(block), f"{page.name}:{line} holds no command"
            for command in commands(block):
                run(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), f"{page.name} links to {target}"
        if anchor and path.suffix == ".md":
            headings = re.findall(r"(?m)^#+ (.*)", prose(path).lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], target


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def test_commands_are_told_from_their_output():
    block = "$ tractwise a \\\n  -o b\nDone.\n$ cat > c <<'END'\nx y\nEND\n$ ls  # why\nc\n"
    assert commands(block) == ["tractwise a   -o b", "cat > c <<'END'\nx y\nEND", "ls  # why"]
    assert commands("# first\nls\n\npwd\n") == ["ls", "pwd"]
