"""What the papers' scripts share: their arguments, the speakers' groups, and the table and figures they write."""

import argparse
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import tractwise as tw
from tractwise.extras import require_extra

try:
    require_extra("papers", "Drawing the figures")
except tw.TractwiseError as error:
    sys.exit(f"Error: {error}")

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

ADULT_AGE = 16


class Results:
    """The rows of `results.csv`, and the figures beside it.

    A condition is a setting and a method. `low` and `high` bound a 95% interval from resampling speakers.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows: list[dict[str, Any]] = []
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, experiment: str, setting: Any, method: str, value: Any, scale: float = 1, p: float = np.nan) -> None:
        """`value` is a number, or a number and its interval. One that the data leave undefined gets no row."""
        value, low, high = scale * np.append(value, [np.nan, np.nan])[:3]
        names = {"experiment": experiment, "condition": ", ".join(filter(None, (str(setting), method)))}
        if np.isfinite(value):
            self.rows.append(names | {"value": value, "low": low, "high": high, "p": p, "x": setting, "line": method})

    def write(self) -> None:
        """Write the table as it stands."""
        table = pd.DataFrame(self.rows).drop(columns=["x", "line"])
        table = table.iloc[np.argsort(pd.factorize(table["experiment"])[0], kind="stable")].round(
            {"value": 9, "low": 9, "high": 9}
        )
        table.to_csv(self.folder / "results.csv", index=False, float_format=lambda v: f"{v:.{4 if v % 1 else 9}g}")

    @contextmanager
    def figure(
        self, name: str, panels: int = 1, size: tuple[float, float] | None = None, **options: Any
    ) -> Iterator[Any]:
        """Axes, side by side, that are saved as `name`.png."""
        figure = Figure(size or (4.2 * panels + 0.6, 3.8))
        margin = 0.8 / figure.get_figwidth()
        figure.subplots_adjust(left=margin, right=1 - margin / 4, bottom=0.14, top=0.91, wspace=0.25)
        yield figure.subplots(1, panels, **options)
        figure.savefig(self.folder / f"{name}.png", dpi=90)
        self.write()

    def curves(self, axes: Any, experiment: str, x_label: str, y_label: str = "accuracy (%)") -> None:
        """A line for each method of an experiment, over its settings; level if the method has no setting."""
        rows = [row for row in self.rows if row["experiment"] == experiment and " - " not in row["line"]]
        settings = list(dict.fromkeys(row["x"] for row in rows if row["x"] != "")) or [""]
        for method in dict.fromkeys(row["line"] for row in rows):
            own = {row["x"]: row["value"] for row in rows if row["line"] == method}
            style = {"color": "black"} if method == "default" else {}
            values = [own.get(setting, own.get("", np.nan)) for setting in settings]
            axes.plot(list(map(str, settings)), values, "--" if "" in own else ".-", label=method, **style)
        axes.set(title=experiment, xlabel=x_label, ylabel=y_label)
        axes.title.set_fontsize("medium")
        if rows:
            axes.legend(fontsize="x-small", ncols=2)
        paper, ours = ([row["value"] for row in rows if (row["line"] == "default") == side] for side in (False, True))
        if "accuracy" in y_label and paper and ours and 0 < np.ptp(paper) < (max(ours) - max(paper)) / 2:
            _squeeze(axes, min(paper), max(paper), ours)


def _squeeze(axes: Any, low: float, high: float, far: list[float]) -> None:
    """Compress the scale above a dotted line, so that values `far` above do not flatten the curves below it."""
    knee = high + (high - low) / 10
    real, drawn = [low - 100, knee, max(far), max(far) + 100], np.array([low - 100, knee, knee, knee + 100])
    drawn[2:] += (high - low) / 2
    axes.set_yscale("function", functions=(lambda y: np.interp(y, real, drawn), lambda y: np.interp(y, drawn, real)))
    below = [tick for tick in MaxNLocator(4).tick_values(low, high) if low <= tick <= knee]
    axes.set(yticks=[*below, round(max(far), 1)], ylim=(low - (high - low) / 2, max(far) + (high - low) / 10))
    axes.axhline(knee, color="grey", linestyle=":")
    axes.legend(fontsize="x-small", ncols=2, loc="lower center")


def run(experiments: Callable[..., None], description: str, **counts: tuple[int, str]) -> None:
    """Read the command line, call `experiments(train, test, lexicon, results, **counts)`, and write the table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("train", type=Path, help="a corpus")
    parser.add_argument("test", type=Path, help="a corpus of other speakers")
    parser.add_argument("--lexicon", type=Path, help="pronunciations, if not English or not CMUdict's")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for results.csv and the figures")
    for name, (default, meaning) in counts.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} (default: {default})")
    given = parser.parse_args()
    try:
        if small := [name for name in counts if getattr(given, name) < 1]:
            raise tw.TractwiseError(f"--{small[0]} must be at least 1.")
        train, test = tw.read_corpus(given.train), tw.read_corpus(given.test)
        if shared := train.by_speaker().keys() & test.by_speaker().keys():
            raise tw.TractwiseError(f"{min(shared)} speaks in both corpora. Test on other speakers.")
        if len(train.by_speaker()) < 3:
            raise tw.TractwiseError(f"{given.train} has fewer than three speakers. The experiments compare speakers.")
        results = Results(given.output)
        experiments(train, test, given.lexicon, results, **{name: getattr(given, name) for name in counts})
        results.write()
    except (tw.TractwiseError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Wrote {len(results.rows)} results and the figures to {given.output}")


def part(corpus: tw.Corpus, keep: Callable[[Any], Any]) -> tw.Corpus:
    """The utterances for which `keep` is true."""
    return tw.Corpus(list(filter(keep, corpus.utterances)), speaker_facts=corpus.speaker_facts)


def speaker_groups(train: tw.Corpus, test: tw.Corpus) -> pd.Series:
    """Each speaker as "man", "woman" or "child". Where the corpora give no sex, longer tracts stand in for men."""
    facts = pd.DataFrame.from_dict(train.speaker_facts | test.speaker_facts, "index")
    facts = facts.reindex([*train.by_speaker(), *test.by_speaker()], columns=["sex", "age"])
    groups = facts["sex"].map(lambda sex: {"m": "man", "f": "woman"}.get(str(sex)[:1].lower())).astype(object)
    if groups.isna().any():
        print("The sex of some speakers is not given: they are grouped by tract length.", file=sys.stderr)
        clusters = tw.cluster(tw.Corpus(train.utterances + test.utterances), by="vtl", clusters=2)
        groups = groups.fillna(clusters.set_index("speaker")["cluster"].map({1: "woman", 2: "man"})).fillna("woman")
    return groups.mask(pd.to_numeric(facts["age"], errors="coerce") < ADULT_AGE, "child")


def jackknife(statistic: Callable[..., float], *columns: Any) -> tuple[float, float, float]:
    """A statistic of arrays with a row per speaker, and its 95% interval from leaving out each speaker in turn."""
    arrays, n = [np.asarray(column) for column in columns], len(columns[0])
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        value = statistic(*arrays)
        others = [statistic(*(np.delete(array, k, 0) for array in arrays)) for k in range(n)]
    reach = stats.t.ppf(0.975, n - 1) * np.sqrt((n - 1) * np.var(others))
    return value, value - reach, value + reach


def is_timit(corpus: tw.Corpus) -> bool:
    """Whether all sentences have TIMIT's names, and boundaries that no model of ours placed."""
    given = all(u.phones and u.phones[0].confidence is None for u in corpus.utterances)
    return given and all(re.fullmatch(r"s[aix]\d+", sentence(u.recording)) for u in corpus.utterances)


def sentence(recording: str) -> str:
    return recording.rpartition("/")[2].lower()
