import ast
from pathlib import Path

import tractwise

LAYERS = [
    "problem_kinds",
    "errors",
    "parallel",
    "corpus",
    "formats",
    "language",
    "acoustics",
    "speakers",
    "anatomy",
    "measures",
    "tokens",
    "hmm",
    "scorers",
    "labelling",
    "training",
    "metrics",
    "report",
    "jobs",
    "cli",
]


def test_imports_point_up_the_list_of_layers():
    root = Path(tractwise.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py", root / "__main__.py"}:
        layer = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tractwise."):
                assert LAYERS.index(node.module.split(".")[1]) <= LAYERS.index(layer), f"{path} imports {node.module}"
