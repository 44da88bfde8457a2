from pathlib import Path

from tractwise.problem_kinds import ProblemKind

PAGE = Path(__file__).parents[2] / "docs" / "formats.md"


def test_the_table_of_problems_has_each_kind_with_its_meaning_and_remedy():
    table = PAGE.read_text(encoding="utf-8").partition("| `problem` | meaning | remedy |\n")[2].partition("\n\n")[0]
    rows = [line.replace("`", "") for line in table.splitlines()[1:]]
    assert rows == [f"| {kind} | {kind.meaning} | {kind.remedy} |".replace("`", "") for kind in ProblemKind]
